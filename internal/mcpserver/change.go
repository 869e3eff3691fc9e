package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/lock"
)

// defaultPoints is mcpm's.
const defaultPoints = 50

func (s *Server) addChangers(server *mcp.Server) {
	client := clientInput("Only this client. By default, all of the project's.")
	minTrust := numberInput("minTrustScore", 0, 100, fmt.Sprint(defaultPoints),
		fmt.Sprintf("The fewest points of trust, of 80, that a server may have. A value under %d counts as %[1]d.", project.AgentFloor))
	add(server, tool{
		name: "mcpm_install", title: "Install a server", writes: true, online: true, output: schemaOf[installed](),
		about: "Adds a package from the MCP Registry to the manifest, the lock and the clients' configs, in a sandbox. " +
			"It starts the server once, to record its tools. Remote, deleted and untrusted servers are refused.",
		inputs: []input{nameInput(), client, minTrust},
	}, s.install)
	add(server, tool{
		name: "mcpm_setup", title: "Install servers for a need", writes: true, online: true, output: schemaOf[setupResult](),
		about:  fmt.Sprintf("Installs, as mcpm_install does, the server that is named after each keyword of a description, for up to %d keywords.", maxKeywords),
		inputs: []input{textInput("description", true, 1000, "What the servers are for, such as: postgres and slack."), client, minTrust},
	}, s.setup)
	add(server, tool{
		name: "mcpm_remove", title: "Remove a server", writes: true, output: schemaOf[removed](),
		about:  "Takes a server out of the manifest, the lock and the clients' configs.",
		inputs: []input{textInput("name", true, 256, "The server's name, as mcpm_list gives it."), client},
	}, s.remove)
	add(server, tool{
		name: "mcpm_up", title: "Apply the manifest", writes: true, online: true, output: schemaOf[upResult](),
		about: "Writes the clients' configs from the manifest and the lock, and installs the servers. " +
			"It takes those that the user has accepted or the default branch has, and new names in the MCP Registry.",
		inputs: []input{
			textInput("stackFile", false, 1024, "Another manifest than "+lock.ManifestName+", inside the working directory."),
			textInput("profile", false, 256, "Only the servers of this profile, and those of none."),
			switchInput("dryRun", "Only say what would change."),
		},
	}, s.up)
}

type installInput struct {
	serverInput
	MinTrustScore int `json:"minTrustScore"`
}

type installed struct {
	project.Installation
	Notices []string `json:"notices,omitempty"`
}

func (s *Server) install(ctx context.Context, in installInput) (*installed, error) {
	opts := project.InstallOptions{Spec: in.Name, ListedOnly: true, Confine: lock.ConfineOn}
	if in.Client != "" {
		opts.Clients = []string{in.Client}
	}
	edit, err := s.Project.ForAgent(ctx, in.MinTrustScore).Install(ctx, opts)
	if err != nil {
		return nil, err
	}
	return &installed{edit.Installation(), notices(edit)}, nil
}

func notices(edit *project.Edit) []string {
	all := slices.Concat(edit.Warnings, edit.Up.Warnings)
	for _, o := range edit.Locked {
		all = append(all, o.Warnings...)
	}
	for _, a := range edit.Up.Servers {
		if a.Problem != "" {
			all = append(all, a.Problem)
		}
	}
	return all
}

type removed struct {
	Removed bool     `json:"removed"`
	Name    string   `json:"name"`
	Clients []string `json:"clients"`
	Notices []string `json:"notices,omitempty"`
}

func (s *Server) remove(ctx context.Context, in serverInput) (*removed, error) {
	edit, err := s.Project.ForAgent(ctx, defaultPoints).Remove(ctx, in.Name, in.Client, project.EditOptions{})
	if err != nil {
		return nil, err
	}
	return &removed{edit.Applied, edit.Names[0], edit.Clients(), notices(edit)}, nil
}

type upInput struct {
	StackFile string `json:"stackFile"`
	Profile   string `json:"profile"`
	DryRun    bool   `json:"dryRun"`
}

// An upResult names servers by their fate. Notices give the reasons.
type upResult struct {
	Installed []string `json:"installed"`
	Blocked   []string `json:"blocked"`
	Failed    []string `json:"failed"`
	Skipped   []string `json:"skipped"`
	Notices   []string `json:"notices"`
	Error     string   `json:"error,omitzero"`
	Note      string   `json:"note,omitzero"`
}

func (s *Server) up(ctx context.Context, in upInput) (*upResult, error) {
	p, err := s.stack(ctx, in.StackFile)
	if err != nil {
		return nil, err
	}
	done, err := p.Up(ctx, project.UpOptions{Profile: in.Profile, DryRun: in.DryRun})
	if err != nil {
		return nil, err
	}
	result := &upResult{Notices: done.Warnings}
	fates := map[project.Readiness]*[]string{
		project.Installed: &result.Installed, project.Blocked: &result.Blocked, project.Broken: &result.Failed, project.Skipped: &result.Skipped,
	}
	for _, a := range done.Servers {
		if *fates[a.State] = append(*fates[a.State], a.Name); a.Problem != "" {
			result.Notices = append(result.Notices, a.Problem)
		}
	}
	for _, d := range done.Entries {
		if d.Kind == clients.Inexpressible {
			result.Notices = append(result.Notices, fmt.Sprintf("%s cannot have %q: %s", d.File, d.Name, d.Reason))
		} else if d.Mendable() {
			result.Notices = append(result.Notices, fmt.Sprintf("%s: %q was %s", d.File, d.Name, d.Kind))
		}
	}
	if done.Failed() {
		result.Error = "not every server is ready; see the notices"
	}
	if in.DryRun {
		if result.Note = "This was a dry run, and nothing was changed."; done.Stale != "" {
			result.Note += " A real one would lock first: " + done.Stale
		}
	}
	return result, nil
}

// stack returns the project of a manifest that an agent names.
func (s *Server) stack(ctx context.Context, file string) (*project.Project, error) {
	path := file
	if !filepath.IsAbs(file) {
		path = filepath.Join(s.Dir, file)
	}
	if file == "" || file == lock.ManifestName || path == filepath.Join(s.Project.Root, s.Project.Manifest) {
		return s.Project.ForAgent(ctx, defaultPoints), nil
	}
	if inside, err := filepath.Rel(s.Dir, path); err != nil || !filepath.IsLocal(inside) || !safefile.Within(safefile.Resolve(s.Dir), safefile.Resolve(path)) {
		return nil, errors.New("stackFile must be inside the working directory")
	}
	other := (&project.Project{Root: filepath.Dir(path), Manifest: filepath.Base(path), Progress: s.Project.Progress}).ForAgent(ctx, defaultPoints)
	// A manifest brings its own policy, so one that the agent wrote would be a way round the project's.
	return other, other.RequireReviewed(other.Manifest)
}
