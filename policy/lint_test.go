package policy

import (
	"fmt"
	"strings"
	"testing"
)

func TestLint(t *testing.T) {
	const never, fails, all = "error policy-never-matches:2", "error policy-would-error:2", "error policy-permits-all:1"
	for source, want := range map[string]string{
		forbidWhen(`context.command_pattern in ["rm -rf"] && context.command_pattern == "rm"`):  "",
		forbidWhen(`resource == Tool::"Bash" && context.input.command like "rm *"`):             "",
		forbidWhen(`context has input.amount && context.input.amount > 100`):                    "",
		forbidWhen(`context has region && context.region == "eu"`):                              "",
		forbidWhen(`resource in [Tool::"Bash", Tool::"bash", Tool::"read_file", Tool::"List"]`): "",
		forbidWhen(`action == Action::"bash"`):                                                  never,
		forbidWhen(`action in [Action::"Read", Action::"Wirte"]`):                               never,
		forbidWhen(`action == Tool::"Bash"`):                                                    never,
		forbidWhen(`action == Action::"MCP::Tool::Call"`):                                       never,
		forbidWhen(`resource == Tool::"mcp__db__*"`):                                            never,
		forbidWhen(`principal == User::"a"`):                                                    never,
		forbidWhen(`resource == Tool::"Read" && resource == Tool::"Write"`):                     never,
		forbidWhen(`action == Action::"Write" && context.command_pattern == "rm"`):              never,
		forbidWhen(`context.program == "a" && context.in_project && context.program == "b"`):    never,
		forbidWhen(`context.access == "exec"`):                                                  never,
		forbidWhen(`context.args == "-f"`):                                                      never,
		forbidWhen(`context.url_host == "https://a.test"`):                                      never,
		forbidWhen(`context.program == "git push"`):                                             "warning policy-never-matches:2",
		forbidWhen(`context.flags.contains("-rf")`):                                             "warning policy-never-matches:2",
		forbidWhen(`context.flags.containsAny(["-r", "--rf", "-delete"])`):                      "",
		forbidWhen(`action == Action::"run_shell_command"`):                                     "warning policy-never-matches:2",
		forbidWhen(`1 > 2`):                                                                            never,
		forbidWhen(`context.command_pattern == "rm *"`):                                                "warning policy-never-matches:2",
		forbidWhen(`context has comand_pattern`):                                                       "warning policy-never-matches:2",
		forbidWhen("true &&\n context.comand_pattern == \"rm\""):                                       "error policy-would-error:3",
		forbidWhen(`context.input.command like "rm *"`):                                                fails,
		forbidWhen(`context.program > 3`):                                                              fails,
		forbidWhen(`context.command_pattern.contains("rm")`):                                           fails,
		forbidWhen(`context has input.n && context.input.n > "3"`):                                     fails,
		forbidWhen(`context.annotations.destructiveHint`):                                              fails,
		forbidWhen(`resource.name == "a"`):                                                             fails,
		forbidWhen(`resource == Tool::"pay" && context.input.amount > 1`):                              "warning policy-would-error:2",
		forbidWhen(`context.trust_tier == "low"`):                                                      "warning policy-would-error:2",
		permitWhen(`resource != Tool::"Bash" || resource != Tool::"Write"`):                            all,
		permitWhen(`context.program != "rm" || context.program != "dd"`):                               all,
		permitWhen(`context.program == "ls" || true`):                                                  all,
		permitWhen(`context has input && context.input has command && context.input.command like "*"`): all,
		permitAll: "warning policy-permits-all:1",
		forbidWhen(`context.program == "rm"`) + permitWhen(`context.program == "ls"`):                      "warning policy-permits-all:1",
		permitWhen(`action == Action::"Bash"`) + `forbid (principal, action == Action::"Bash", resource);`: "warning policy-never-matches:1",
		`forbid (principal, action, resource);`:                                                            "warning policy-permits-nothing:1",
		`@id("policy1") ` + forbidWhen(`context.program == "rm"`):                                          "warning policy-repeated-id:2",
	} {
		var got []string
		for _, f := range compileText(t, source, nil).Lint() {
			got = append(got, fmt.Sprintf("%s %s:%d", f.Level, f.Rule.ID, f.Span.Line))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s\tgot %v, want %s", source, got, want)
		}
	}
}
