package policy

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/mcpgate/mcpgate/policy/shell"
)

// A Draft gathers calls, and writes the tightest readable allow-list that permits them.
type Draft struct {
	base *Policy
	// grants holds what each tool was used on: commands, paths or hosts. "" stands for anything.
	grants map[string]map[string]bool
}

// NewDraft starts an allow-list that keeps p's forbids and questions.
func NewDraft(p *Policy) *Draft { return &Draft{base: p, grants: map[string]map[string]bool{}} }

// Add makes the draft permit the call, as far as a rule can name what it does.
func (d *Draft) Add(call Call) {
	parts, _ := (&Policy{}).newRequest(&call).parts()
	for _, at := range parts {
		if at.role != needsPermit {
			continue
		}
		if d.grants[at.tool.name] == nil {
			d.grants[at.tool.name] = map[string]bool{}
		}
		for _, grant := range at.grants() {
			d.grants[at.tool.name][grant] = true
		}
	}
}

// grants returns what a rule has to name for the part to be permitted. It is empty if that cannot be known.
func (at *part) grants() []string {
	switch {
	case at.command != nil:
		return nonEmpty(commandFamily(at.command))
	case at.file != nil && at.file.Unsure:
		return nil
	case at.file != nil:
		var folders []string
		for _, name := range at.file.resolved() {
			folders = append(folders, at.folderOf(name))
		}
		return folders
	case at.tool.name == "WebFetch":
		return slices.DeleteFunc(at.hosts(), func(host string) bool { return host == shell.Unknown })
	}
	return []string{""}
}

// commandFamily returns the program and its subcommands. Other arguments are left out: they would
// make the list endless, and may hold secrets.
func commandFamily(c *shell.Command) string {
	if len(c.Words) == 0 || c.Opaque || strings.ContainsAny(c.Words[0].Text, "$`*? \t\n") {
		return ""
	}
	depth := 0
	switch c.Program {
	case "gh", "aws", "gcloud", "az":
		depth = 2
	case "git", "go", "cargo", "npm", "npx", "pnpm", "yarn", "bun", "deno", "uv", "uvx", "pip", "poetry", "make", "just", "docker", "podman",
		"kubectl", "helm", "terraform", "dotnet", "mvn", "gradle", "bundle", "brew", "apt", "apt-get", "systemctl", "mcpgate":
		depth = 1
	}
	words := []string{c.Words[0].Text}
	for _, w := range c.Words[1:] {
		if len(words) > depth || w.Text == "" || len(w.Text) > 20 || strings.Trim(w.Text, "abcdefghijklmnopqrstuvwxyz-:") != "" {
			break
		}
		// An option ends the family, since a rule's words must come first.
		if words = append(words, w.Text); w.Text[0] == '-' {
			break
		}
	}
	return strings.Join(words, " ")
}

// folderOf widens a file to its top folder in the project, or elsewhere to the folder that holds it.
func (r *request) folderOf(name string) string {
	if rest, inside := cutFolder(name, r.roots()[0], false); inside {
		top, _, deeper := strings.Cut(rest, "/")
		if deeper {
			top += "/"
		}
		return "./" + top
	}
	homes, _ := r.anchor("~")
	if rest, inside := cutFolder(name, homes[0], false); inside {
		name = path.Join("~", rest)
	}
	if dir := path.Dir(name); strings.Count(dir, "/") > 0 && dir != "/" {
		return dir + "/"
	}
	return name
}

// Permits yields each tool, in order, with the rule that permits what it was used for.
func (d *Draft) Permits() iter.Seq2[string, string] {
	return func(yield func(tool, rule string) bool) {
		for _, tool := range slices.Sorted(maps.Keys(d.grants)) {
			if len(d.grants[tool]) == 0 {
				continue
			}
			rule := fmt.Sprintf("@id(%s)\npermit (principal, action == %s, resource)", types.String("seen-"+strings.ToLower(tool)).MarshalCedar(), actionOf(tool))
			if !d.grants[tool][""] {
				attribute := cmp.Or(map[string]string{"Bash": "command_pattern", "PowerShell": "command_pattern", "WebFetch": "url_host"}[tool], "path_starts_with")
				rule += fmt.Sprintf("\nwhen {\n  %s.contains(context.%s)\n}", wrapped(narrowed(d.grants[tool])), attribute)
			}
			if !yield(tool, rule+";") {
				return
			}
		}
	}
}

func actionOf(tool string) string {
	return string(types.NewEntityUID("Action", types.String(tool)).MarshalCedar())
}

// Cedar returns the draft.
func (d *Draft) Cedar() []byte {
	out := []byte("// What agents have done in this project, as an allow-list. A call that no rule permits is denied.\n")
	var plain []string
	for tool, rule := range d.Permits() {
		if d.grants[tool][""] {
			plain = append(plain, actionOf(tool))
		} else {
			out = fmt.Appendf(out, "\n%s\n", rule)
		}
	}
	if plain != nil {
		out = fmt.Appendf(out, "\n@id(\"seen-tools\")\npermit (principal, action in\n  %s, resource);\n", wrapped(plain))
	}
	for _, r := range d.base.rules {
		if r.forbid || r.ask {
			out = fmt.Appendf(out, "\n%s\n", r.text())
		}
	}
	return out
}

// narrowed returns the grants as sorted Cedar strings, less those that another covers.
func narrowed(grants map[string]bool) (list []string) {
	for _, grant := range slices.Sorted(maps.Keys(grants)) {
		covered := false
		for i := range len(grant) - 1 {
			covered = covered || grant[i] == ' ' && grants[grant[:i]] || grant[i] == '/' && grants[grant[:i+1]]
		}
		if !covered {
			list = append(list, string(types.String(grant).MarshalCedar()))
		}
	}
	return list
}

func wrapped(items []string) string {
	const width = 100
	lines := []string{"[" + items[0]}
	for _, item := range items[1:] {
		if last := len(lines) - 1; len(lines[last])+len(item) < width {
			lines[last] += ", " + item
		} else {
			lines = append(lines, item)
		}
	}
	return strings.Join(lines, ",\n   ") + "]"
}

// text returns the rule as its author wrote it, from its first annotation to its semicolon.
func (r *rule) text() []byte {
	data := r.source.Data[r.tree.Position.Offset:]
	for i := range code(data) {
		if data[i] == ';' {
			return data[:i+1]
		}
	}
	return data
}
