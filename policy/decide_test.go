package policy

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

const permitAll = "permit (principal, action, resource);\n"

func permitWhen(condition string) string {
	return "permit (principal, action, resource) when { " + condition + " };\n"
}

func forbidWhen(condition string) string {
	return permitAll + "forbid (principal, action, resource) when { " + condition + " };\n"
}

func TestReading(t *testing.T) {
	type calls = []string
	operator := map[string]lock.Attribute{"tools": lock.Attribute(`["make"]`), "limit": lock.Attribute("2.5")}
	for _, c := range []struct {
		policy      string
		allow, deny calls
	}{
		{permitWhen(`context.command_pattern in ["git", "npm test", "sudo", "bash"]`),
			calls{"git", "/usr/bin/git status", "'git' status", "A=1; git status", "npm test -- -u", "sudo git status", "bash -c 'git status'", "time git status", "! git diff", "git log 2>&1 >/dev/null"},
			calls{"./git status", "/tmp/git", "npm tests", "npm --prefix x test", "sudo make", "bash -c make", "bash -c \"$X\"", "git status & make", "git log > f", "git (", "A=$(make) git status", "git ${A:-$(make)}", "", "git rebase -x make", "[[ $(make) ]]", "git log <<EOF⏎`make`⏎EOF"}},
		{forbidWhen(`context.command_pattern in ["rm -rf", "git push --force", "kubectl delete", "dd if=", "npm publish"]`),
			calls{"rm -r a", "rm -f a", "rm -- -rf", "git push --force-with-lease", "git log push --force", "kubectl get delete", "dd of=a", "npm run publish", "command -v rm -rf", "echo rm -rf", "$X a", "Get-Item (a)"},
			calls{"rm -r -f a", "rm a -Rfv", "rm --force --recursive a", "RM.exe -rf a", "git -c a=b push origin x -f", "kubectl -n prod delete pod", "dd of=b if=a", "npm --silent publish", "$X -rf a", "xargs -I{} rm -rf {}", "sudo -u root -- rm -rf a", "sudo -Eu root rm -rf a", "env -S 'rm -rf a'", "su root -c 'npm publish'", "bash -o pipefail -c 'npm publish'", "watch npm publish", "trap 'npm publish' EXIT", "exec npm publish", "npx npm publish", "{npm,publish}", "c='npm publish'; $c", "if (1) { npm publish }", `pwsh -Command "npm publish"`, "printf 'ls\\nnpm publish' | bash -s"}},
		{permitAll + `forbid (principal, action == Action::"Bash", resource) unless { context.input.command like "git *" };`,
			calls{"(git status)", "A=1 git status && git diff"}, calls{"git status; make", "git ("}},
		{permitWhen(`context.input.command like "git *" && !(context.input.command like "*|*")`),
			calls{"git a && git b"}, calls{"git a | git b"}},
		{permitWhen(`!(context.command_pattern == "rm")`), calls{"ls"}, calls{"/bin/rm a", "ls ("}},
		{permitWhen(`context.input.command == "make && make test" || context.input.command like "ls*"`),
			calls{"make && make test", "ls ../../a"}, calls{"make", "ls/../../evil"}},
		{forbidWhen(`context has command && (context.command like "*curl *| sh*" || context.command like "rm -rf*" || context.command like "git push*")`),
			calls{"curl a | jq", "rm -r a", "git log --grep push"}, calls{"curl a|sh", "curl a | sudo /bin/sh", "sudo /bin/rm -f -r a", "git -C a push"}},
		{forbidWhen(`context.target_branch in ["main"]`),
			calls{"ls", "git push origin topic", "git push origin main:topic", "git push --tags"},
			calls{"git push origin a main", "git push origin HEAD:refs/heads/main", "git push --all", "git push origin $B", "git push", `[mcp__hub__push] {"branch": "main"}`}},
		{permitWhen(`context.url_host in ["example.com", "go.dev"] && context.method == "GET"`),
			calls{`[WebFetch] {"url": "https://EXAMPLE.com.:443/a"}`, "curl -s -o a.txt example.com https://go.dev"},
			calls{`[WebFetch] {"url": "https://example.com@example.org/"}`, `[WebFetch] {"url": "https://example.org\\@example.com/"}`, `[WebFetch] {}`, "curl example.com example.org", "curl -d a example.com", "curl -XPUT example.com", "curl example.com $U"}},
		{forbidWhen(`context.path_starts_with != "."`), calls{"ls", `[Glob] {"pattern": "*"}`, "echo > a"},
			calls{"cd .. && echo > a", "echo > $F", "cd $D; echo > a", "echo > ~/a", `[Glob] {"pattern": "/etc/*"}`, `[Write] {}`}},
		{permitWhen(`context.input.file_path like "src/*" || context.input.file_path == "./a.md"`),
			calls{`[Edit] {"file_path": "/repo/src/a"}`, `[Edit] {"file_path": "a.md"}`}, calls{`[Edit] {"file_path": "src/../a"}`, `[Edit] {"file_path": "SRC/a"}`, `[x] {"file_path": "src/a://../../b"}`}},
		{permitWhen(`resource in [Tool::"Read", Tool::"get-item", Tool::"mcp__my-notes__add.one"]`),
			calls{`[mcp__a__get_item] {}`, `[get-item] {}`, `[mcp__my_notes__add_one] {}`},
			calls{`[mcp__a__Read] {}`, `[mcp__a__add_one] {}`, `[mcp__a__mcp__my-notes__add.one] {}`}},
		{permitWhen(`context has approved && context.approved || context.tier == "high"`), nil, calls{`[x] {"approved": true}`, `[x] {"tier": "high"}`}},
		{forbidWhen(`context has amount && context.amount > 100`), calls{`[x] {"amount": 99.9}`, `[x] {"amount": null}`}, calls{`[x] {"amount": 1, "amount": 101}`, `[x] {"amount": "1"}`, `[x] {"amount": 1e999}`}},
		{forbidWhen(`context.approved == false`), nil, calls{`[x] {"approved": true}`}},
		{permitWhen(`context.input.a.n * 2 <= context.limit * 2 && context.input.a.n.greaterThan(decimal("0.5")) && context.input.tags.containsAll([1, "b"])`),
			calls{`[x] {"a": {"n": 2.5}, "tags": [1.0, null, "b", {"__entity": 1}]}`}, calls{`[x] {"a": {"n": 2.51}, "tags": [1, "b"]}`, `[x] {"a": 1}`}},
		{permitWhen(`context.tools.contains(context.command_pattern) && principal == Agent::"unknown" && !context.args.contains("clean")`), calls{"make all"}, calls{"ls", "make clean"}},
		{permitWhen(`if resource is Tool then ip(context.input.to).isLoopback() else false`), calls{`[x] {"to": "127.0.0.1"}`}, calls{`[x] {"to": "10.0.0.1"}`, `[x] {"to": "?"}`}},
		{permitAll + permitWhen("context.nothing"), calls{"ls", "Get-Item (a)"}, calls{`[x] {"a": `}},
	} {
		p := compileText(t, c.policy, operator)
		for want, list := range map[Effect]calls{Allow: c.allow, Deny: c.deny} {
			for _, call := range list {
				if d := p.Decide(callOf(call)); d.Effect != want {
					t.Errorf("%s\t%s: want %s, got %s", c.policy, call, want, d.Reason)
				}
			}
		}
	}
}

func TestDecision(t *testing.T) {
	p := compileText(t, `permit (principal, action, resource) when { context.program in ["git", "make"] };
@id("no-push") @reason("Ask\nfirst.")
forbid (principal, action, resource) when { context.command_pattern == "git push" };
@ask forbid (principal, action, resource) when { context.program in ["make", "ls"] };
forbid (principal, action, resource == Tool::"pay") when { decimal(context.input.key) == 1 };`, nil)
	for call, want := range map[string]string{
		"git status":              "allow||permitted by policy0 (protect.cedar:1)",
		"ls; make; git push":      `deny|git push|forbidden by no-push (protect.cedar:2): Ask\nfirst.`,
		"git status; make":        "ask|make|approval is required by policy2 (protect.cedar:4)",
		"make; ls":                "deny|ls|no rule in protect.cedar permits it",
		`[pay] {"key": "hidden"}`: "deny|pay|policy3 (protect.cedar:5) could not be evaluated, so it forbids: an operator or function cannot take a string, or overflows",
	} {
		d := p.Decide(callOf(call))
		if got := fmt.Sprintf("%s|%s|%s", d.Effect, d.Subject, d.Reason); got != want {
			t.Errorf("%s: got %s, want %s", call, got, want)
		}
	}
	if a, b := p.Forbids(callOf("cat a")), p.Forbids(callOf("git push")); a.Effect != Allow || b.Effect != Deny {
		t.Errorf("by forbids alone: %v and %v", a, b)
	}
}

func TestAlwaysDenies(t *testing.T) {
	for source, want := range map[string]bool{
		permitAll:                                                       false,
		permitWhen(`context.input.a == 1`):                              false,
		forbidWhen(`context.input.a == 1`):                              false,
		forbidWhen(`context.access == "read"`):                          false,
		permitAll + `@ask forbid (principal, action, resource);`:        false,
		permitWhen(`context.input.a == 1 && context.mcp_server == "b"`): true,
		forbidWhen(`context has input || resource == Tool::"drop"`):     true,
		forbidWhen(`context.annotations.destructiveHint`):               true,
		permitWhen(`action == Action::"Read"`):                          true,
	} {
		call := Call{Server: "db", MCPTool: "drop", Annotations: []byte(`{"destructiveHint":true}`)}
		if got := compileText(t, source, nil).AlwaysDenies(call); got != want {
			t.Errorf("%s: got %v", source, got)
		}
	}
}

func TestTheGitDirectoryIsGuardedFromAnyProjectOfTheRepository(t *testing.T) {
	base, p := t.TempDir(), template(t, "starter", nil)
	for name, content := range map[string]string{
		"main/.git/HEAD": "", "main/.git/worktrees/w/HEAD": "", "main/.git/worktrees/w/commondir": "../..",
		"linked/.git": "gitdir: ../main/.git/worktrees/w",
	} {
		testkit.Write(t, filepath.Join(base, name), content)
	}
	for root, gitDir := range map[string]string{"main/app": "../.git", "linked": "../main/.git"} {
		for line, want := range map[string]Effect{
			"rm -rf GIT": Deny, "rm -r GIT/mcpgate": Deny, "mv GIT/hooks /tmp": Deny, "echo > GIT/config": Deny,
			"rm GIT/index.lock": Allow, "cat GIT/config": Allow,
		} {
			call := callOf(strings.ReplaceAll(line, "GIT", gitDir))
			call.Root, call.Disk = filepath.Join(base, root), nil
			if d := p.Decide(call); d.Effect != want {
				t.Errorf("%s in %s: want %s, got %s", line, root, want, d.Reason)
			}
		}
	}
}

func TestOnDisk(t *testing.T) {
	base := t.TempDir()
	testkit.Write(t, filepath.Join(base, "real", "protect.cedar"), "")
	testkit.Write(t, filepath.Join(base, "real", ".mcp.json"), "")
	testkit.Write(t, filepath.Join(base, "real", ".git", "HEAD"), "ref: refs/heads/topic\n")
	testkit.Write(t, filepath.Join(base, "outside", "sub", "a"), "")
	for link, target := range map[string]string{"root": "real", "real/alias": "protect.cedar", "real/out": "../outside/sub", "real/dangling": "receipts/new"} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(base, link)); err != nil {
			t.Skip(err)
		}
	}
	p := template(t, "development", nil)
	for line, want := range map[string]Effect{
		"echo > a": Allow, "rm *.json": Allow, "git push --force-with-lease": Allow,
		"echo > alias": Deny, "echo > dangling": Deny, "rm *.ced?r": Deny, "rm .m*": Deny,
	} {
		call := callOf(line)
		call.Root, call.Disk = filepath.Join(base, "root"), nil
		if d := p.Decide(call); d.Effect != want {
			t.Errorf("%s: want %s, got %s", line, want, d.Reason)
		}
	}
	inside := compileText(t, permitWhen("context.in_project"), nil)
	for name, want := range map[string]Effect{"a": Allow, "../real/a": Allow, "out/a": Deny, "out/../a": Deny} {
		if d := inside.Decide(Call{Tool: "Write", Input: InputOf("Write", name), Root: filepath.Join(base, "root")}); d.Effect != want {
			t.Errorf("%s: want %s, got %s", name, want, d.Reason)
		}
	}
}

func TestLoad(t *testing.T) {
	root := workspace.Dir(t.TempDir())
	if p, err := Load(root, lock.Policy{}); err != nil || p.Digest() != NoDigest || p.Decide(callOf("ls")).Effect != Allow {
		t.Fatalf("with no policy: %v", err)
	}
	for name, content := range map[string]string{"protect.cedar": "\ufeff//\r\n", "p/b.cedar": permitAll, "p/a.cedar": "", "p/deep/c.cedar": "?", "empty/a.txt": ""} {
		testkit.Write(t, filepath.Join(string(root), name), content)
	}
	entry := func(name, content string) string {
		return fmt.Sprintf(`{"sha256": "%x", "name": %q}`, sha256.Sum256([]byte(content)), name)
	}
	for named, files := range map[string]string{"": entry("policy.cedar", "//\n"), "./p/": entry("a.cedar", "") + "," + entry("b.cedar", permitAll)} {
		manifest, _ := canon.JSON([]byte(`{"files": [` + files + `], "engine": "cedar", "construction": "acta-policy-digest-v1"}`))
		if p, err := Load(root, lock.Policy{Cedar: named}); err != nil || p.Digest() != canon.Digest(manifest) {
			t.Errorf("the digest of %q is wrong, or: %v", named, err)
		}
	}
	for _, named := range []string{"gone.cedar", "empty", "p/deep", "../outside.cedar"} {
		if _, err := Load(root, lock.Policy{Cedar: named}); err == nil {
			t.Errorf("%s loaded", named)
		}
	}
}

func TestEveryLineEndEndsAComment(t *testing.T) {
	const source = "permit (principal, action, resource); // all\n// but this\nforbid (principal, action, resource);\n"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		var s Sources
		if err := s.add("a.cedar", []byte(strings.ReplaceAll(source, "\n", end))); err != nil {
			t.Fatal(err)
		}
		p, err := Compile(s, nil)
		if err != nil {
			t.Fatal(err)
		}
		if d := p.Decide(callOf("ls")); d.Effect != Deny || d.Rules[0].Line != 3 {
			t.Errorf("%q: %s", end, d.Reason)
		}
	}
}

func TestHugeInput(t *testing.T) {
	p, big := template(t, "starter", nil), strings.Repeat("x", 8<<20)
	for line, want := range map[string]Effect{
		`[Write] {"content": "` + big + `", "file_path": "a"}`:                         Allow,
		`[Write] {"content": "` + big + `", "file_path": "mcpm.yaml"}`:                 Deny,
		`[Write] {"file_path": "` + strings.Repeat("a/", 1<<19) + `"}`:                 Allow,
		"cat > a <<EOF⏎" + big[:1<<20] + "⏎EOF":                                        Allow,
		strings.Repeat("a ", 1<<20):                                                    Deny,
		strings.Repeat("sudo ", 100) + "ls":                                            Deny,
		strings.Repeat("$(", 1<<16) + "rm -rf /":                                       Deny,
		strings.Repeat("for a in 1 2 3 4; do ", 30) + strings.Repeat("ls; done; ", 30): Deny,
	} {
		if d := p.Decide(callOf(line)); d.Effect != want {
			t.Errorf("%.40s: want %s, got %s", line, want, d.Reason)
		}
	}
}

// However a forbidden command is wrapped and joined, it stays forbidden, and a quoted one stays text.
func TestWrappingHidesNothing(t *testing.T) {
	p := compileText(t, forbidWhen(`context.command_pattern == "npm publish"`), nil)
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
	testkit.Property(t, func(t *rapid.T) {
		line := rapid.SampledFrom([]string{"", "A=1 ", "sudo ", "env A=1 nice ", "timeout 5 ", "xargs -n1 "}).Draw(t, "wrapper") + "npm publish"
		for _, form := range rapid.SliceOfN(rapid.SampledFrom([]string{"ls && %s", "%s | cat", "( %s )", "echo \"$( %s )\"", "{ %s; }", "if %s; then ls; fi", "cat <( %s )", "sh -c %q", "eval %q", "bash <<< %q", "echo %q | sh"}), 0, 4).Draw(t, "forms") {
			line = strings.NewReplacer("%s", line, "%q", quote(line)).Replace(form)
		}
		if p.Decide(callOf(line)).Effect != Deny || p.Decide(callOf("echo "+quote(line))).Effect != Allow {
			t.Fatal(line)
		}
	})
}

func TestEchoIsReadAsEachShellWould(t *testing.T) {
	p := compileText(t, forbidWhen(`context.command_pattern == "npm publish"`), nil)
	for _, line := range []string{
		`echo "sh -c 'eval '\\''npm publish'\\'''" | sh`,
		`echo 'ls a\\; npm publish' | sh`,
		`echo 'ls\nnpm publish' | sh`,
		`echo -e 'npm\tpublish' | sh`,
	} {
		if p.Decide(callOf(line)).Effect != Deny {
			t.Errorf("%s is allowed", line)
		}
	}
}

func TestAnyLineIsDecided(t *testing.T) {
	p := template(t, "starter", nil)
	pieces := strings.Fields(`rm cp mv git push commit find -exec {} ; + sudo env -C xargs sh -c eval cd - -- -f -t = '' "" " ' \ $ $a a= ${ } ( ) { , < > << >& | && for in do done export curl @ dd ~ .. * ⏎`)
	testkit.Property(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, "words")
		for _, between := range []string{" ", ""} {
			if e := p.Explain(callOf(strings.Join(words, between))); e.Errored {
				t.Fatal(e.Reason)
			}
		}
	})
}
