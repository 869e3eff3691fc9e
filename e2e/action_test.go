//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

type compositeAction struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []actionStep }
}

type actionStep struct {
	ID, If, Uses, Run string
	Env               map[string]string
}

func readAction[T any](t *testing.T) (action T) {
	if err := yaml.Unmarshal(testkit.Read(t, testkit.Root(), "action.yml"), &action); err != nil {
		t.Fatal(err)
	}
	return action
}

// actionlint reads only workflows. So it gets the documented one, which uses the Action, and one
// made of the Action's own steps.
func TestActionlint(t *testing.T) {
	u := testkit.NewUser(t, mcpgate)
	u.Write("action.yml", string(testkit.Read(t, testkit.Root(), "action.yml")))
	_, documented, _ := strings.Cut(string(testkit.Read(t, testkit.Root(), "docs", "ci.md")), "```yaml\n")
	documented, _, _ = strings.Cut(documented, "```")
	u.Write(".github/workflows/documented.yml", regexp.MustCompile(`uses: \S+/mcpgate@.*`).ReplaceAllString(documented, "uses: ./"))

	type object = map[string]any
	inputs := object{}
	for name := range readAction[compositeAction](t).Inputs {
		inputs[name] = object{"type": "string"}
	}
	steps, err := yaml.Marshal(object{
		"on":   object{"workflow_call": object{"inputs": inputs}},
		"jobs": object{"steps": object{"runs-on": "ubuntu-latest", "steps": readAction[struct{ Runs object }](t).Runs["steps"]}},
	})
	if err != nil {
		t.Fatal(err)
	}
	u.Write(".github/workflows/steps.yml", string(steps))
	u.Run("actionlint")
}

// runAction plays the Action's steps as a runner would, and returns its log and outputs.
// Steps that use other actions are left out; cached says what the cache would have answered.
func runAction(t *testing.T, u *testkit.User, cached string, code int) (log string, outputs map[string]string) {
	t.Helper()
	action := readAction[compositeAction](t)
	context := map[string]string{"steps.cache.outputs.cache-hit": cached}
	for name, input := range action.Inputs {
		context["inputs."+name] = input.Default
	}
	lookup := func(s string) string {
		if name, ok := strings.CutPrefix(s, "${{ "); ok {
			return context[strings.TrimSuffix(name, " }}")]
		}
		return s
	}
	for i, step := range action.Runs.Steps {
		if name, unless, _ := strings.Cut(step.If, " != "); step.Uses != "" || step.If != "" && "'"+context[name]+"'" == unless {
			continue
		}
		output := filepath.Join(t.TempDir(), "output")
		testkit.Write(t, output, "")
		args := []string{"GITHUB_OUTPUT=" + output}
		for name, value := range step.Env {
			args = append(args, name+"="+lookup(value))
		}
		want := 0
		if i == len(action.Runs.Steps)-1 {
			want = code
		}
		log += u.Exits(want, "env", append(args, "bash", "-eo", "pipefail", "-c", step.Run)...)
		for line := range strings.Lines(string(testkit.Read(t, output))) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			context["steps."+step.ID+".outputs."+name] = value
		}
	}
	if key := context["steps.source.outputs.key"]; len(key) != 40 {
		t.Errorf("the cache key is %q", key)
	}
	outputs = map[string]string{}
	for name, output := range action.Outputs {
		outputs[name] = lookup(output.Value)
	}
	return log, outputs
}

func TestActionSteps(t *testing.T) {
	u := testkit.NewUser(t, mcpgate)
	commit := func(score string) string {
		u.Write("mcpm.yaml", "version: \"1\"\nservers: {}\npolicy: {minTrustScore: "+score+"}\n")
		u.Run("git", "add", "--all")
		u.Run("git", "commit", "--quiet", "--message=change")
		return strings.TrimSpace(u.Run("git", "rev-parse", "HEAD"))
	}
	base, head := commit("60"), commit("10")
	temp := t.TempDir()
	u.Run("git", "clone", "--quiet", "--depth=1", "file://"+u.Dir, filepath.Join(temp, "checkout"))
	u.Dir = filepath.Join(temp, "checkout")
	// The build shares this machine's caches.
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.CommandContext(t.Context(), "go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		u.Env = append(u.Env, name+"="+strings.TrimSpace(string(value)))
	}
	event, summary := filepath.Join(temp, "event.json"), filepath.Join(temp, "summary.md")
	u.Env = append(u.Env, "GOPROXY=off", "GITHUB_ACTION_PATH="+testkit.Root(), "RUNNER_TEMP="+temp,
		"GITHUB_EVENT_NAME=pull_request", "GITHUB_EVENT_PATH="+event, "GITHUB_STEP_SUMMARY="+summary)
	pullRequest := `"pull_request": {"base": {"sha": "` + base + `"}, "head": {"sha": "` + head + `"}}`

	testkit.Write(t, event, `{"action": "opened", `+pullRequest+`}`)
	log, outputs := runAction(t, u, "", 1)
	if !strings.Contains(log, "::error file=mcpm.yaml,line=3,") || outputs["result"] != "failed" || outputs["errors"] != "1" || outputs["base"] != base {
		t.Errorf("outputs %v, log:\n%s", outputs, log)
	}
	for _, file := range []string{outputs["sarif-file"], summary} {
		if !strings.Contains(string(testkit.Read(t, file)), "policy-loosened") {
			t.Errorf("%s lacks the finding", file)
		}
	}

	testkit.Write(t, event, `{"action": "labeled", "label": {"name": "mcpgate-approved"}, `+pullRequest+`}`)
	if log, outputs := runAction(t, u, "true", 0); outputs["result"] != "passed" || outputs["projects"] != "1" {
		t.Errorf("outputs %v, log:\n%s", outputs, log)
	}
}
