//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

func ciExample(t *testing.T, name string) string {
	return string(testkit.Read(t, testkit.Root(), "examples", "ci", name))
}

// The Action stands in the workflows' own repository, so that actionlint checks their inputs and outputs against it.
func TestExampleWorkflowsPassActionlint(t *testing.T) {
	u := testkit.NewUser(t, mcpgate)
	u.Write("action.yml", string(testkit.Read(t, testkit.Root(), "action.yml")))
	workflows, err := os.ReadDir(filepath.Join(testkit.Root(), "examples", "ci", "github"))
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range workflows {
		u.Write(".github/workflows/"+w.Name(), strings.ReplaceAll(ciExample(t, "github/"+w.Name()), "uses: OWNER/mcpgate@COMMIT", "uses: ./"))
	}
	u.Run("actionlint")
}

func commitManifest(u *testkit.User, rest string) {
	u.Write("mcpm.yaml", "version: \"1\"\nclients: [claude-code]\n"+rest+"\n")
	u.Run(mcpgate, "up")
	u.Run("git", "add", "--all")
	u.Run("git", "commit", "--quiet", "--message=base")
}

func TestUpdateWorkflow(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct{ Steps []actionStep }
	}
	if err := yaml.Unmarshal([]byte(ciExample(t, "github/update.yml")), &workflow); err != nil {
		t.Fatal(err)
	}
	u := testkit.NewUser(t, mcpgate)
	commitManifest(u, "servers: {}")
	temp := t.TempDir()
	u.Run("git", "clone", "--quiet", "--bare", ".", filepath.Join(temp, "origin"))
	u.Run("git", "remote", "add", "origin", filepath.Join(temp, "origin"))
	u.Env = append(u.Env, "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+filepath.Join(temp, "output"), "GITHUB_REF_NAME=main", "BRANCH=mcpgate/update")
	run := func(job string, step int) string {
		return u.Run("bash", "-eo", "pipefail", "-c", `gh() { [ "$2" = list ] || { echo "gh $2"; cat "${@: -1}"; }; }`+"\n"+workflow.Jobs[job].Steps[step].Run)
	}

	run("lock", 2)
	if _, err := os.Stat(filepath.Join(temp, "output")); err == nil {
		t.Fatal("a pull request would be opened for no change")
	}
	const memory = `servers: {memory: {npm: "@modelcontextprotocol/server-memory", version: "%s"}}`
	commitManifest(u, fmt.Sprintf(memory, "2025.9.25"))
	commitManifest(u, fmt.Sprintf(memory, ">=2025.9.25"))
	run("lock", 2)
	u.Run("git", "reset", "--quiet", "--hard") // the next job has a checkout of its own
	if out := run("propose", 2); !strings.Contains(out, "gh create") || !strings.Contains(out, "2025.9.25 → ") {
		t.Errorf("the pull request is:\n%s", out)
	}
	u.Run("git", "switch", "--quiet", "--detach", "origin/mcpgate/update")
	u.Run(mcpgate, "verify", "--base", "main")
}

func TestGitLabJob(t *testing.T) {
	var jobs map[string]struct{ Script []string }
	if err := yaml.Unmarshal([]byte(ciExample(t, "gitlab-ci.yml")), &jobs); err != nil {
		t.Fatal(err)
	}
	u := testkit.NewUser(t, mcpgate)
	commitManifest(u, "servers: {}\npolicy: {minTrustScore: 10}")
	run := func(code int, env ...string) {
		t.Helper()
		u.Exits(code, "env", append(env, "bash", "-eo", "pipefail", "-c", strings.Join(jobs[".mcpgate"].Script, "\n"))...)
	}
	run(0, "COMMAND=verify")
	u.Write("mcpm.yaml", strings.Replace(u.Read("mcpm.yaml"), "Score: 10", "Score: 1", 1))
	run(1, "COMMAND=verify", "CI_MERGE_REQUEST_DIFF_BASE_SHA=main")
	if !strings.Contains(u.Read("code-quality.json"), "policy-loosened") || !strings.Contains(u.Read("mcpgate-verify.html"), "policy-loosened") {
		t.Error("a report lacks the finding")
	}
	run(0, "COMMAND=audit", "CI_MERGE_REQUEST_DIFF_BASE_SHA=main", "APPROVED=true")
}

// CODEOWNERS has the patterns of .gitignore, so git can say what it covers.
func TestCodeOwnersCoverEveryClient(t *testing.T) {
	u := testkit.NewUser(t, mcpgate)
	u.Write(".gitignore", regexp.MustCompile(` +@.*`).ReplaceAllString(ciExample(t, "CODEOWNERS"), ""))
	files := []string{"mcpm.yaml", "mcpm-lock.yaml", ".mcpm/signers/a.json", "protect.cedar", "protect.test.yaml"}
	for _, client := range clients.All {
		files = append(files, client.Files...)
	}
	for _, file := range files {
		u.Run("git", "check-ignore", "--quiet", "packages/app/"+file)
	}
}
