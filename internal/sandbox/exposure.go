package sandbox

import (
	"path/filepath"
	"strings"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

// Places are the folders that a grant is judged against. Root, the project, and Data, the server's
// own folder, may be "".
type Places struct{ Home, Root, Data string }

// An Exposure is something that a server must not be given.
type Exposure struct{ Name, Kind string }

func (e *Exposure) String() string { return e.Name + " (" + e.Kind + ")" }

// Exposes returns what the grant contains or lies in that defeats a sandbox, or nil. It goes by the
// paths' text alone, and ignores case, as macOS does.
func (at Places) Exposes(g Grant) *Exposure {
	within := func(dir, path string) bool { return safefile.Within(strings.ToLower(dir), strings.ToLower(path)) }
	if at.Data != "" && within(at.Data, g.Path) {
		return nil
	}
	for _, group := range []struct {
		under, prefix, kind string
		readToo             bool
		names               string
	}{
		{at.Home, "~/", "a credential store", true, ".ssh .gnupg .aws .azure .kube .docker .netrc .npmrc .pypirc .pgpass .git-credentials .vault-token " +
			".config/gcloud .config/gh .config/op .cargo/credentials.toml .m2/settings.xml .terraform.d .password-store .local/share/keyrings .local/share/uv/credentials " +
			"Library/Keychains Library/Cookies .mozilla .config/google-chrome .config/chromium Library/Application+Support/Google Library/Application+Support/Firefox " +
			".bash_history .zsh_history"},
		{at.Home, "~/", "mcpgate's own files", true, ".mcpm"},
		{at.Home, "~/", "an agent's settings and sign-in", true, ".claude .claude.json .codex .gemini .cursor .copilot .codeium .config/opencode .config/devin .config/zed " +
			".config/Code .config/Claude Library/Application+Support/Code Library/Application+Support/Claude"},
		{at.Home, "~/", "runs outside the sandbox", false, ".bashrc .bash_profile .profile .zshrc .zshenv .zprofile .config/fish .gitconfig .config/git " +
			".config/systemd .config/autostart Library/LaunchAgents .local/bin bin .npm .cache/uv"},
		{at.Root, "", "git's hooks and settings", false, ".git .husky .githooks .pre-commit-config.yaml lefthook.yml"},
		{at.Root, "", "mcpgate's own files", false, ".mcpm mcpm.yaml mcpm-lock.yaml protect.cedar receipts"},
		{at.Root, "", "an agent's hooks and servers", false, ".claude .codex .cursor .gemini .vscode .windsurf .zed .github .devin .opencode .mcp.json opencode.json opencode.jsonc"},
		{"/", "/", "runs outside the sandbox", false, "etc usr bin opt/homebrew run/docker.sock var/run/docker.sock run/podman run/containerd run/user"},
	} {
		if group.under == "" || !g.Write && !group.readToo {
			continue
		}
		for name := range strings.FieldsSeq(group.names) {
			name = strings.ReplaceAll(name, "+", " ")
			if path := filepath.Join(group.under, name); within(g.Path, path) || within(path, g.Path) {
				return &Exposure{group.prefix + name, group.kind}
			}
		}
	}
	return nil
}

// Harmless reports whether the grant exposes nothing on this machine, through links or not.
func (at Places) Harmless(g Grant) bool {
	real := at
	for _, place := range []*string{&real.Home, &real.Root, &real.Data} {
		if *place != "" {
			*place = safefile.Resolve(*place)
		}
	}
	return at.Exposes(g) == nil && real.Exposes(Grant{safefile.Resolve(g.Path), g.Write}) == nil
}
