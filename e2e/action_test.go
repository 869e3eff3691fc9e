//go:build e2e

package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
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

// actionlint reads only workflows. So it gets this repository's, the documented one, which uses the
// Action, and one made of the Action's own steps.
func TestActionlint(t *testing.T) {
	u := testkit.NewUser(t, mcpgate)
	u.Write("action.yml", string(testkit.Read(t, testkit.Root(), "action.yml")))
	if err := os.CopyFS(filepath.Join(u.Dir, ".github"), os.DirFS(filepath.Join(testkit.Root(), ".github"))); err != nil {
		t.Fatal(err)
	}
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

// holds evaluates a step's condition, which is comparisons with a string, joined by && and ||.
func holds(condition string, context map[string]string) bool {
	return condition == "" || slices.ContainsFunc(strings.Split(condition, " || "), func(all string) bool {
		return !slices.ContainsFunc(strings.Split(all, " && "), func(comparison string) bool {
			words := strings.Fields(comparison)
			return ("'"+context[words[0]]+"'" == words[2]) != (words[1] == "==")
		})
	})
}

// runAction plays the Action's steps as a runner would, up to one that fails, and returns its log and outputs.
// Steps that use other actions are left out; cached says what the cache would have answered. An input is NAME=VALUE.
func runAction(t *testing.T, u *testkit.User, cached string, code int, inputs ...string) (log string, outputs map[string]string) {
	t.Helper()
	action := readAction[compositeAction](t)
	context := map[string]string{"steps.cache.outputs.cache-hit": cached}
	for name, input := range action.Inputs {
		context["inputs."+name] = input.Default
	}
	for _, input := range inputs {
		name, value, _ := strings.Cut(input, "=")
		context["inputs."+name] = value
	}
	lookup := func(s string) string {
		if name, ok := strings.CutPrefix(s, "${{ "); ok {
			return context[strings.TrimSuffix(name, " }}")]
		}
		return s
	}
	got := 0
	for _, step := range action.Runs.Steps {
		if got != 0 || step.Uses != "" || !holds(step.If, context) {
			continue
		}
		output := filepath.Join(t.TempDir(), "output")
		testkit.Write(t, output, "")
		args := []string{"GITHUB_OUTPUT=" + output}
		for name, value := range step.Env {
			args = append(args, name+"="+lookup(value))
		}
		cmd := u.Command("env", append(args, "bash", "-eo", "pipefail", "-c", step.Run)...)
		out, _ := cmd.CombinedOutput()
		log, got = log+string(out), cmd.ProcessState.ExitCode()
		for line := range strings.Lines(string(testkit.Read(t, output))) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			context["steps."+step.ID+".outputs."+name] = value
		}
	}
	if got != code {
		t.Fatalf("exit code %d, want %d\n%s", got, code, log)
	}
	if key, built := context["steps.source.outputs.key"]; built && len(key) != 40 {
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
	u.Env = append(u.Env, goEnvironment(t)...)
	event, summary := filepath.Join(temp, "event.json"), filepath.Join(temp, "summary.md")
	u.Env = append(u.Env, "GITHUB_ACTION_PATH="+testkit.Root(), "RUNNER_TEMP="+temp,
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
	if version := u.Run(filepath.Join(temp, "mcpgate-bin", "mcpgate"), "--version"); !regexp.MustCompile(`^devel\+sources\.[0-9a-f]{12}\n$`).MatchString(version) {
		t.Errorf("the Action built the version %q", version)
	}

	testkit.Write(t, event, `{"action": "labeled", "label": {"name": "mcpgate-approved"}, `+pullRequest+`}`)
	if log, outputs := runAction(t, u, "true", 0); outputs["result"] != "passed" || outputs["projects"] != "1" {
		t.Errorf("outputs %v, log:\n%s", outputs, log)
	}
}

// runnerUser is a user on a runner like this machine, in a run that has no base.
func runnerUser(t *testing.T) (u *testkit.User, binaries string) {
	u, temp := testkit.NewUser(t, mcpgate), t.TempDir()
	event := filepath.Join(temp, "event.json")
	testkit.Write(t, event, "{}")
	u.Env = append(u.Env, "GITHUB_ACTION_PATH="+testkit.Root(), "RUNNER_TEMP="+temp,
		"GITHUB_EVENT_NAME=workflow_dispatch", "GITHUB_EVENT_PATH="+event, "GITHUB_STEP_SUMMARY="+filepath.Join(temp, "summary.md"),
		"RUNNER_OS=Linux", "RUNNER_ARCH="+map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH])
	return u, filepath.Join(temp, "mcpgate-bin")
}

// tryActionDownload is part of [TestRelease], whose files it serves.
func tryActionDownload(t *testing.T, r release) {
	archive := "mcpgate_" + r.version + "_linux_" + runtime.GOARCH + ".tar.gz"
	list := testkit.Read(t, r.dist, "checksums.txt")
	checksum := fmt.Sprintf("%x", sha256.Sum256(list))
	other := []byte("another build")
	// The first name in a path says what has become of the release.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		state, file, _ := strings.Cut(req.URL.Path[1:], "/v"+r.version+"/")
		switch {
		case state == "moved":
			http.Redirect(w, req, "/whole/v"+r.version+"/"+file, http.StatusFound)
		case state != "whole" && file == archive:
			_, _ = w.Write(other)
		case state == "relisted":
			_, _ = fmt.Fprintf(w, "%x  %s\n", sha256.Sum256(other), archive)
		case file == "":
			http.NotFound(w, req)
		default:
			http.ServeFile(w, req, filepath.Join(r.dist, file))
		}
	}))
	defer server.Close()

	for _, c := range []struct {
		state, version, checksum, system string
		code                             int
		says                             string
	}{
		{"moved", "v" + r.version, "sha256:" + strings.ToUpper(checksum), "Linux", 0, ""},
		{"replaced", r.version, checksum, "Linux", 2, archive + " of release " + r.version + " does not match"},
		{"relisted", r.version, checksum, "Linux", 2, "checksums.txt of release " + r.version + " does not match"},
		{"whole", r.version, "", "Linux", 2, "checksum must be"},
		{"whole", "", checksum, "Linux", 2, "version must name one release"},
		{"whole", "latest", checksum, "Linux", 2, "version must name one release"},
		{"whole", "99.0.0", checksum, "Linux", 3, "cannot download checksums.txt"},
		{"whole", r.version, checksum, "Windows", 2, "has no mcpgate_" + r.version + "_windows_" + runtime.GOARCH + ".zip"},
	} {
		u, binaries := runnerUser(t)
		u.Env = append(u.Env, "RUNNER_OS="+c.system)
		u.Write("protect.cedar", "permit (principal, action, resource);\n")
		u.Run("git", "add", "--all")
		log, outputs := runAction(t, u, "", c.code, "version="+c.version, "checksum="+c.checksum, "releases-url="+server.URL+"/"+c.state)
		binary, err := os.ReadFile(filepath.Join(binaries, "mcpgate"))
		if c.code == 0 && (outputs["result"] != "passed" || !bytes.Equal(binary, r.binary)) || c.code != 0 && (err == nil || !strings.Contains(log, c.says)) {
			t.Errorf("%+v: outputs %v, %d bytes installed, log:\n%s", c, outputs, len(binary), log)
		}
	}
}

// The gate job of this repository's workflow passes on this repository, and takes no fixture for a project.
func TestOwnGate(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct{ With map[string]string }
		}
	}
	if err := yaml.Unmarshal(testkit.Read(t, testkit.Root(), ".github", "workflows", "ci.yml"), &workflow); err != nil {
		t.Fatal(err)
	}
	inputs := []string{"offline=true"}
	for name, value := range workflow.Jobs["gate"].Steps[1].With {
		inputs = append(inputs, name+"="+value)
	}
	u, binaries := runnerUser(t)
	if err := os.Symlink(filepath.Dir(mcpgate), binaries); err != nil {
		t.Fatal(err)
	}
	source, _ := hookRepository(t)
	u.Run("git", "pull", "--quiet", source)
	u.Write("cmd/mcpgate/testdata/broken/mcpm.yaml", "servers: [")
	u.Run("git", "add", "--all")
	examples, _ := filepath.Glob(filepath.Join(u.Dir, "examples", "*", "mcpm.yaml"))
	if log, outputs := runAction(t, u, "true", 0, inputs...); outputs["result"] != "passed" || outputs["projects"] != fmt.Sprint(len(examples)) {
		t.Errorf("outputs %v, log:\n%s", outputs, log)
	}
}
