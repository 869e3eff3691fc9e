package main

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/ledger"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

// A clone is one developer of a team that shares a remote.
type clone struct {
	*testkit.User
	t       *testing.T
	topic   string
	records *int
}

func (c *clone) git(args ...string) {
	c.t.Helper()
	c.Run("git", args...)
}

// call records a call under a tool name that no other has.
func (c *clone) call() {
	*c.records++
	c.Run("record-call", fmt.Sprint("tool", *c.records), "allow")
}

func (c *clone) commit(options ...string) {
	c.t.Helper()
	c.git(append([]string{"commit", "--allow-empty", "--message=work"}, options...)...)
}

// passes demands that CI would have nothing to say of HEAD but that a signer is new.
func (c *clone) passes(options ...string) {
	c.t.Helper()
	out := c.Run("mcpgate", append([]string{"verify", "--offline"}, options...)...)
	if strings.Contains(out, "ledger-") || strings.Contains(out, "segment-") || strings.Contains(out, "receipts-") {
		c.t.Fatalf("false alarm:\n%s", out)
	}
}

func (c *clone) land(how int) {
	c.git("switch", "main")
	c.git("pull", "--ff-only")
	switch how {
	case 0:
		c.git("merge", "--no-ff", "--message=merge", c.topic)
	case 1:
		c.git("merge", "--squash", c.topic)
		c.commit()
	default:
		c.git("rebase", "main", c.topic)
		c.git("switch", "main")
		c.git("merge", "--ff-only", c.topic)
	}
	c.passes("--base", "origin/main")
	c.git("push")
	c.git("branch", "-D", c.topic)
	c.git("switch", "--create", c.topic)
}

func (c *clone) step(random *rand.Rand) {
	for range random.IntN(3) {
		c.call()
	}
	switch random.IntN(9) {
	case 0, 1:
		c.commit()
	case 2:
		c.commit("--all")
	case 3:
		c.commit()
		c.call()
		c.commit("--amend")
	case 4:
		c.git("fetch")
		c.git("rebase", "origin/main")
	case 5:
		c.git("fetch")
		c.git("merge", "--message=update", "origin/main")
		c.passes("--base", "origin/main")
	case 6:
		// Work moves to another branch, and the one that is left is landed from there later, or dropped.
		c.commit()
		c.git("switch", "--force-create", "side", "main")
		c.call()
		c.commit()
		c.git("switch", c.topic)
		if random.IntN(2) == 0 {
			c.git("merge", "--message=side", "side")
		}
		c.git("branch", "-D", "side")
	default:
		c.land(random.IntN(3))
	}
}

// Any conflict fails a git command, and so the test.
func TestThreeClonesLoseNothingAndNeverConflict(t *testing.T) {
	program, err := exec.LookPath("mcpgate")
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, remote, records := rand.New(rand.NewPCG(seed, 0)), filepath.Join(t.TempDir(), "remote.git"), 0
			var clones []*clone
			for i := range 3 {
				c := &clone{testkit.NewUser(t, program), t, "topic", &records}
				c.git("remote", "add", "origin", remote)
				if i == 0 {
					c.git("init", "--bare", remote)
					c.Run("mcpgate", "policy", "init")
					c.git("add", "--all")
					c.commit()
					c.git("push", "origin", "main")
				}
				c.git("pull", "--set-upstream", "origin", "main")
				c.Run("mcpgate", "hooks", "install")
				c.git("switch", "--create", c.topic)
				clones = append(clones, c)
			}
			for range 40 {
				clones[random.IntN(len(clones))].step(random)
			}
			for _, c := range clones {
				c.commit()
				c.land(0)
			}
			last := clones[len(clones)-1]
			last.passes()
			var calls []ledger.Call
			if err := json.Unmarshal([]byte(last.Run("mcpgate", "receipts", "log", "--json")), &calls); err != nil {
				t.Fatal(err)
			}
			tools := map[string]bool{}
			for _, call := range calls {
				tools[call.Tool] = true
			}
			if len(calls) != records || len(tools) != records {
				t.Errorf("main has %d receipts of %d calls, want %d of each", len(calls), len(tools), records)
			}
		})
	}
}
