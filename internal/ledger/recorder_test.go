package ledger

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/receipts"
)

// newProject returns the root of a project in a new repository, and gives this process a scratch home.
func newProject(t *testing.T) (*testkit.User, store) {
	u := testkit.NewUser(t, "git")
	t.Setenv("HOME", u.Home)
	t.Setenv("USERPROFILE", u.Home)
	stores, err := storesOf(u.Dir)
	if err != nil {
		t.Fatal(err)
	}
	return u, stores[1]
}

func open(t *testing.T, root string) *Recorder {
	r, err := Open(root, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func decide(t *testing.T, r *Recorder, id, decision, input string) {
	t.Helper()
	if _, err := r.Decide(Decision{CallID: id, Tool: "Bash", Decision: decision, Input: []byte(input)}); err != nil {
		t.Error(err)
	}
}

// audit demands that the project's receipts verify, and that there are so many, seals included.
func audit(t *testing.T, root string, want int) *Summary {
	t.Helper()
	view, err := OpenView(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	defer view.Close()
	files, err := view.Receipts()
	if err != nil {
		t.Fatal(err)
	}
	s, err := files.Verify(view.Verifier())
	if err != nil || !s.Valid || s.Total != want {
		t.Fatalf("%+v, %v; want %d valid receipts", s, err, want)
	}
	return s
}

func TestManyWritersRecordEachCallOnceInOneChain(t *testing.T) {
	u, _ := newProject(t)
	var writers sync.WaitGroup
	for range 32 {
		r := open(t, u.Dir)
		writers.Go(func() {
			for call := range 20 {
				decide(t, r, fmt.Sprint(call), receipts.Allow, "{}")
				if err := r.Finish(Outcome{CallID: fmt.Sprint(call), Outcome: receipts.Succeeded}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if s := audit(t, u.Dir, 40); s.Chains != 1 {
		t.Errorf("%d chains", s.Chains)
	}
}

func TestAReusedIDHidesNoCall(t *testing.T) {
	u, _ := newProject(t)
	r := open(t, u.Dir)
	decide(t, r, "id", receipts.Allow, `{"a":1,"b":2}`)
	decide(t, r, "id", receipts.Allow, `{"b": 2, "a": 1}`)
	audit(t, u.Dir, 1)
	decide(t, r, "id", receipts.Deny, `{"a":1,"b":2}`)
	decide(t, r, "id", receipts.Deny, `{"a":3}`)
	audit(t, u.Dir, 3)
}

func TestSealingWhileOthersRecordLosesNothing(t *testing.T) {
	u, _ := newProject(t)
	const writers, calls = 4, 500
	var group sync.WaitGroup
	for range writers {
		r := open(t, u.Dir)
		group.Go(func() {
			for range calls {
				decide(t, r, "", receipts.Allow, "{}")
				time.Sleep(100 * time.Microsecond)
			}
		})
	}
	segments := 0
	for round := range 6 {
		if round == 5 {
			group.Wait()
		}
		report, err := Seal(t.Context(), u.Dir, false)
		if err != nil || report.Damaged > 0 {
			t.Fatal(report, err)
		}
		segments += len(report.Sealed)
	}
	if s := audit(t, u.Dir, writers*calls+segments); Waiting(u.Dir) || len(s.Remarks) > 0 {
		t.Errorf("receipts are left, or remarked on: %v", s.Remarks)
	}
}

func TestATornLineLosesNoEarlierReceipt(t *testing.T) {
	u, s := newProject(t)
	r := open(t, u.Dir)
	decide(t, r, "", receipts.Allow, "{}")
	whole := string(testkit.Read(t, s.chainPath(1)))
	for _, torn := range []string{"{", whole[:len(whole)/2], whole[:len(whole)-2], strings.Repeat("\x00", 9000)} {
		testkit.Write(t, s.chainPath(1), whole+torn)
		audit(t, u.Dir, 1)
		decide(t, r, "", receipts.Allow, "{}")
		if s := audit(t, u.Dir, 2); s.Chains != 1 {
			t.Errorf("%d chains", s.Chains)
		}
	}
}

func TestASealThatWasKilledRepeatsNothing(t *testing.T) {
	u, s := newProject(t)
	decide(t, open(t, u.Dir), "", receipts.Allow, "{}")
	chain := string(testkit.Read(t, s.chainPath(1)))
	for range 2 {
		if _, err := Seal(t.Context(), u.Dir, false); err != nil {
			t.Fatal(err)
		}
		audit(t, u.Dir, 2)
		// As if it had got no further than the local copy.
		testkit.Write(t, s.chainPath(1), chain)
		u.Run("git", "rm", "-rqf", "receipts")
	}
}

func TestASpoiltLineIsSetAsideAndShows(t *testing.T) {
	u, s := newProject(t)
	r := open(t, u.Dir)
	for _, decision := range []string{receipts.Allow, receipts.Deny, receipts.Allow} {
		decide(t, r, "", decision, "{}")
	}
	testkit.Write(t, s.chainPath(1), strings.Replace(string(testkit.Read(t, s.chainPath(1))), receipts.Deny, receipts.Allow, 1))
	report, err := Seal(t.Context(), u.Dir, false)
	if err != nil || report.Damaged != 1 || report.Receipts != 2 {
		t.Fatal(report, err)
	}
	if s := audit(t, u.Dir, 4); len(s.Remarks) != 1 || s.Remarks[0].Code != receipts.MissingHead {
		t.Errorf("remarks = %v", s.Remarks)
	}
}

func TestALongSpoolIsSplit(t *testing.T) {
	u, _ := newProject(t)
	r := open(t, u.Dir)
	for range 10 {
		if _, err := r.Decide(Decision{Tool: "Bash", Decision: receipts.Allow, Rules: []string{strings.Repeat("r", maxChain/8)}}); err != nil {
			t.Fatal(err)
		}
	}
	if report, err := Seal(t.Context(), u.Dir, false); err != nil || len(report.Sealed) != 2 {
		t.Fatal(report, err)
	}
	audit(t, u.Dir, 12)
}

func TestDetailsOpenTheDigestAndAreBounded(t *testing.T) {
	u, s := newProject(t)
	private, err := homeStore(u.Dir)
	if err != nil {
		t.Fatal(err)
	}
	old := private.path("details", "latest.jsonl")
	testkit.Write(t, old, "old")
	if err := os.Chtimes(old, time.Time{}, time.Now().Add(-maxDetailsAge-time.Hour)); err != nil {
		t.Fatal(err)
	}
	r := open(t, u.Dir)
	decide(t, r, "", receipts.Allow, "{\n\"command\":\"ls\"}")
	decide(t, r, "big", receipts.Allow, strings.Repeat("x", 50<<20))
	spool := string(testkit.Read(t, s.chainPath(1)))
	var details []Detail
	for d, err := range Details(u.Dir) {
		if details = append(details, d); err != nil {
			t.Fatal(err)
		}
	}
	if len(details) != 2 || details[1].Input != "" || details[1].Size != 50<<20 {
		t.Fatalf("details = %.200v", details)
	}
	salt, _ := hex.DecodeString(details[0].Salt)
	if !strings.Contains(spool, receipts.Salted(salt, []byte(details[0].Input)).String()) || strings.Contains(spool, "command") || strings.Contains(spool, details[0].Salt) {
		t.Errorf("spool = %s", spool)
	}
	files, _ := filepath.Glob(private.path("details", "*"))
	if len(files) != 1 {
		t.Errorf("the old file stays: %v", files)
	}
	for _, secret := range append(files, filepath.Join(u.Home, ".mcpm", "keys", "signing.json")) {
		if info, err := os.Stat(secret); err != nil || info.Mode() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s: %v, %v", secret, info, err)
		}
	}
}
