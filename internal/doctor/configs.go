package doctor

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/lock"
)

// A Client sums up one client's configs: the project's and the user's together.
type Client struct {
	ID           string `json:"id"`
	Label        string `json:"label"`
	Exists       bool   `json:"exists"`
	Malformed    bool   `json:"malformed"`
	ServerCount  int    `json:"serverCount"`
	GuardedCount int    `json:"guardedCount"`
}

// A Runtime is a program through which entries commonly start servers.
type Runtime struct {
	Name      string `json:"name"`
	Available bool   `json:"available"`
}

// A Secret is the place of a literal secret in a config. Label says what kind it is.
type Secret struct {
	Client string `json:"client"`
	Server string `json:"server"`
	Field  string `json:"field"`
	Key    string `json:"key"`
	Label  string `json:"label"`
	// Move is the arguments of the command that moves it to the secret store.
	Move string `json:"-"`
}

type configs struct{ clients.Configs }

// started returns the entries that a client would start.
func (cs configs) started() []*clients.Entry {
	return slices.DeleteFunc(cs.Entries(), func(e *clients.Entry) bool { return e.Ignored != "" || e.Stopped() })
}

// personal reports whether the entry is in a user-level config.
func personal(e *clients.Entry) bool { return filepath.IsAbs(e.Config.File) }

func (e *exam) readConfigs(p *project.Project) error {
	own, user, err := p.EachConfig()
	if err != nil {
		return err
	}
	e.configs = configs{slices.Concat(own, user)}
	for _, client := range clients.All {
		e.Clients = append(e.Clients, e.examineClient(client))
	}
	return nil
}

func (e *exam) examineClient(client *clients.Client) Client {
	sum := Client{ID: client.ID, Label: client.Name}
	for _, config := range e.configs.Configs {
		if !slices.Contains(config.Clients, client) {
			continue
		}
		sum.Exists = sum.Exists || config.Exists || config.Err != nil
		err := config.Err
		if err == nil {
			err = config.Unloadable()
		}
		if err != nil {
			sum.Malformed = true
			e.fail(fromError(malformedConfig, err, "correct the file"))
		}
		for _, entry := range config.Entries {
			if err := entry.Unusable(); err != nil {
				e.warn(Problem{ignoredEntry, fmt.Sprintf("%s: entry %q starts nothing: %v", entry.Span, entry.Name, err), "correct it, or delete it"})
			} else if !entry.Parked {
				sum.ServerCount++
				if state := project.GuardStateOf(entry); state != project.GuardNone && state != project.GuardForeign {
					sum.GuardedCount++
				}
			}
		}
	}
	return sum
}

// runtimes are mcpm's, with where each comes from.
var runtimes = []struct{ name, from string }{{"npx", "Node.js"}, {"uvx", "uv"}, {"docker", "Docker"}}

func onPath(program string) bool {
	if !filepath.IsAbs(program) {
		return project.OnClientsPath(program) != ""
	}
	_, err := exec.LookPath(program)
	return err == nil
}

func (e *exam) checkRuntimes() {
	for _, r := range runtimes {
		e.Runtimes = append(e.Runtimes, Runtime{r.name, onPath(r.name)})
	}
	// Most entries name the same program, and a missing one is one problem.
	var programs []string
	users := map[string][]*clients.Entry{}
	for _, entry := range e.configs.started() {
		for _, program := range programsOf(entry) {
			if users[program] == nil {
				programs = append(programs, program)
			}
			users[program] = append(users[program], entry)
		}
	}
	for _, program := range slices.DeleteFunc(programs, onPath) {
		e.reportMissing(program, users[program])
	}
}

// programsOf returns what the entry needs that can be looked for here: a variable, a relative path
// or a PATH of its own is for the client to resolve.
func programsOf(entry *clients.Entry) []string {
	programs := []string{entry.Command}
	if wrap, wrapped := clients.SplitWrap(entry.Words()); wrapped && len(wrap.Command) > 0 {
		programs = append(programs, wrap.Command[0])
	}
	return slices.DeleteFunc(programs, func(program string) bool {
		return program == "" || strings.Contains(program, "${") ||
			!filepath.IsAbs(program) && (filepath.Base(program) != program || entry.Env["PATH"] != "")
	})
}

func (e *exam) reportMissing(program string, entries []*clients.Entry) {
	var names []string
	for _, entry := range entries {
		names = append(names, fmt.Sprintf("%q in %s", entry.Name, entry.Config.File))
	}
	p := Problem{missingProgram, program + " was not found, and is needed by " + strings.Join(names, ", "), "install it, or correct the entry's command"}
	for _, r := range runtimes {
		if clients.ProgramName(program) == r.name {
			p.Kind, p.Fix = missingRuntime, "install "+r.from+", or put its folder on PATH"
		}
	}
	if clients.ProgramName(program) == "mcpgate" {
		if p.Kind, p.Fix = missingRuntime, "put mcpgate's folder on the PATH that the client has"; filepath.IsAbs(program) {
			p.Fix = "mcpgate has moved: run 'mcpgate up --global' or 'mcpgate guard enable', whichever wrote the entry"
		}
	}
	e.report(p.Kind == missingRuntime, p)
}

func (e *exam) checkSecrets(p *project.Project) {
	for _, entry := range e.configs.Entries() {
		move := "init --move-secrets"
		if personal(entry) {
			move = "import --global --move-secrets"
		} else if has(p, lock.ManifestName) {
			move = "import --move-secrets"
		}
		for _, s := range entry.Secrets() {
			field, key, _ := strings.Cut(s.Where, " ")
			e.Secrets = append(e.Secrets, Secret{entry.Config.Clients[0].ID, entry.Name, field, key, s.Kind, move})
			e.warn(Problem{
				finding.PlaintextSecret.ID, fmt.Sprintf("%s: entry %q has a literal %s in %s", s.Span, entry.Name, s.Kind, s.Where),
				fmt.Sprintf("run 'mcpgate %s', which moves it to your encrypted store; or %s", move, s.Step),
			})
		}
	}
}
