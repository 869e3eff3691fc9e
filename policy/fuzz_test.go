package policy

import (
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

// Any line is decided, and nothing that follows a forbidden command hides it.
func FuzzShellLine(f *testing.F) {
	for _, line := range []string{
		`cd a && A=1 sudo -u b env -C c sh -c 'cp -t d {e,f}* >g' | xargs -I{} rm {}`, "for f in a b; do find $f -exec mv {} \"${f%a}\" \\; ; done",
		"cat <<E | bash\n$(echo -e '\\x41')\nE", `git -C a commit -am "b" & f() { eval $'dd of=~/c'; }; [[ a ]] || (( 1 ))`, "Remove-Item (a",
	} {
		f.Add(line)
	}
	p := compileText(f, `permit (principal, action, resource);
forbid (principal, action, resource == Tool::"Bash") when { context has command_pattern && context.command_pattern == "shred" };`, nil)
	f.Fuzz(func(t *testing.T, line string) {
		decide := func(line string) Decision {
			return p.Decide(Call{Tool: "Bash", Input: InputOf("Bash", line), Dir: "/p", Root: "/p", Disk: NoDisk{}})
		}
		if d := decide(line); d.Errored && !strings.Contains(d.Reason, "too long or too deeply") {
			t.Fatal(d.Reason)
		}
		if decide("shred a\n"+line).Effect != Deny {
			t.Fatal("the first command was missed")
		}
	})
}

// A policy is refused with its line, or else can be linted and can decide.
func FuzzCedar(f *testing.F) {
	f.Add([]byte(`@id("a") @ask forbid (principal, action == Action::"MCP::Tool::call", resource in [Tool::"Bash"]) // c
when { context.command_pattern in ["rm", "git push"] || context.input.path like "*.env" } unless { ["a"].contains(context.path_starts_with) };`))
	f.Add([]byte(`permit (principal, action == Action::"Read", resource) when { if context has a.b then context["c"] > -1 else !{d: true}.d };`))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Compile(Sources{Path: lock.PolicyName, Files: []Source{{lock.PolicyName, data}}}, nil)
		if testkit.Refused(t, data, err) {
			return
		}
		p.Lint()
		if d := p.Decide(callOf("rm a")); d.Effect != Allow && d.Reason == "" {
			t.Fatal("a denial has no reason")
		}
	})
}
