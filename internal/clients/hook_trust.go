package clients

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// Trust says whether a client's user has let it run a hook.
type Trust string

// The answers.
const (
	Trusted   Trust = "trusted"
	Untrusted Trust = "untrusted"
	// TrustUnknown is for a client that has not asked yet, or keeps the answer where it cannot be read.
	TrustUnknown Trust = "unknown"
)

// BeforeCommand is the shell line that [HookHost.AddHooks] writes for before a call, as a POSIX
// system runs it. It is "" for a client that needs a script.
func (h HookHost) BeforeCommand(style HookStyle) string {
	if h.entry == nil {
		return ""
	}
	entry := h.entry(hookLine{style, h, true})
	return cmp.Or(entry.Get("hooks", "0"), entry).Get("command").Scalar()
}

// userSettings returns the content of a file of the user's, or nil if it is absent or broken.
func userSettings(file string) *confedit.Node {
	data, err := safefile.Read(file)
	if err != nil {
		return nil
	}
	doc, err := confedit.Parse(file, data)
	if err != nil {
		return nil
	}
	return doc.Get()
}

// SwitchedOffByUser returns the user-level setting that stops all the client's hooks, and its file, if there is one.
func (h HookHost) SwitchedOffByUser(userHome string) (setting, file string) {
	dir := h.userFolder(userHome)
	switch hooks.Client(h.ID) {
	case hooks.ClaudeCode:
		if file = filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), dir), "settings.json"); userSettings(file).Get("disableAllHooks").Scalar() == "true" {
			return "disableAllHooks", file
		}
	case hooks.Codex:
		if file = filepath.Join(dir, "config.toml"); userSettings(file).Get("features", "hooks").Scalar() == "false" {
			return "features.hooks", file
		}
	}
	return "", ""
}

// Trust reads the client's own record of whether it may run mcpgate's entry, which is as
// [HookHost.AddHooks] writes it in that style. file is absolute, and root is the project's.
func (h HookHost) Trust(userHome, root, file string, style HookStyle) Trust {
	dir, root := h.userFolder(userHome), safefile.Resolve(root)
	ofProject := style.ProgramDir == "" || h.userFile == ""
	holdsRoot := func(folder string) bool {
		return filepath.IsAbs(folder) && safefile.Within(safefile.Resolve(folder), root)
	}
	switch client := hooks.Client(h.ID); {
	case client == hooks.Codex:
		config := userSettings(filepath.Join(dir, "config.toml"))
		if ofProject && !codexTrustsProject(config, root) || !h.codexTrustsHook(config, file, style) {
			return Untrusted
		}
		return Trusted
	case !ofProject:
		return Trusted // these clients run the user's own hooks unasked
	case client == hooks.ClaudeCode:
		projects := userSettings(filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), userHome), ".claude.json")).Get("projects")
		if slices.ContainsFunc(projects.Children(), func(p *confedit.Node) bool {
			return p.Get("hasTrustDialogAccepted").Scalar() == "true" && holdsRoot(p.Key)
		}) {
			return Trusted
		}
	case client == hooks.VSCode:
		folders := userSettings(filepath.Join(dir, "config.json")).Get("trustedFolders")
		if slices.ContainsFunc(folders.Children(), func(n *confedit.Node) bool { return holdsRoot(n.Text) }) {
			return Trusted
		}
	case client == hooks.Gemini:
		return geminiTrust(userSettings(cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(dir, "trustedFolders.json"))), holdsRoot)
	}
	return TrustUnknown
}

// geminiTrust goes by the rule with the longest path, among those that cover the project.
func geminiTrust(rules *confedit.Node, holdsRoot func(string) bool) Trust {
	trust, longest := TrustUnknown, 0
	for _, rule := range rules.Children() {
		folder := rule.Key
		if rule.Text == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if holdsRoot(folder) && len(rule.Key) > longest {
			if trust, longest = Trusted, len(rule.Key); rule.Text == "DO_NOT_TRUST" {
				trust = Untrusted
			}
		}
	}
	return trust
}

// codexTrustsProject looks at the project, then at its work tree, then at the repository's main one.
func codexTrustsProject(config *confedit.Node, root string) bool {
	folders := []string{root}
	if repo, err := git.Find(root); err == nil {
		folders = append(folders, repo.WorkTree, home.Identity(repo.WorkTree))
	}
	for _, folder := range folders {
		for _, project := range config.Get("projects").Children() {
			if safefile.Resolve(project.Key) == folder {
				return project.Get("trust_level").Scalar() == "trusted"
			}
		}
	}
	return false
}

// codexTrustsHook works out the hash that Codex records, since asking Codex would start a program
// that writes databases and may use the network. An end-to-end test holds it to Codex's own.
func (h HookHost) codexTrustsHook(config *confedit.Node, file string, style HookStyle) bool {
	const event = "pre_tool_use"
	type handler struct {
		Type      string `json:"type"`
		Command   string `json:"command"`
		Timeout   int    `json:"timeout"`
		OnFailure string `json:"onFailure"`
		Async     bool   `json:"async"`
	}
	identity, err := canon.Marshal(struct {
		Event string    `json:"event_name"`
		Hooks []handler `json:"hooks"`
	}{event, []handler{{Type: "command", Command: h.BeforeCommand(style), Timeout: hookTimeout, OnFailure: "block"}}})
	group := slices.IndexFunc(userSettings(file).Get("hooks", h.before[0]).Children(), h.entries(style)[0].Equal)
	return err == nil && slices.ContainsFunc([]string{file, safefile.Resolve(file)}, func(path string) bool {
		state := config.Get("hooks", "state", fmt.Sprintf("%s:%s:%d:0", path, event, group))
		return state.Get("trusted_hash").Scalar() == canon.Digest(identity) && state.Get("enabled").Scalar() != "false"
	})
}
