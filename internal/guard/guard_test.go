package guard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/testkit"
)

func scratchState(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	return filepath.Join(home, ".mcpm")
}

func TestMCPMsOwnFilesAreRead(t *testing.T) {
	store := testkit.Shared(t, "data", "mcpm", "store")
	if err := os.CopyFS(scratchState(t), os.DirFS(store)); err != nil {
		t.Fatal(err)
	}
	pins, err := LoadMCPMPins("io.github.acme/notes")
	if err != nil {
		t.Fatal(err)
	}
	var vectors []struct {
		Kind  string         `json:"kind"`
		Input jsontext.Value `json:"input"`
	}
	if err := json.Unmarshal(testkit.Read(t, store, "hash-vectors.json"), &vectors); err != nil {
		t.Fatal(err)
	}
	for _, v := range vectors {
		changed := pins.GreetingChanged
		if name := frame.Text(frame.Get(v.Input, "name")); v.Kind == "tool" {
			changed = func(definition []byte) bool { return pins.ToolChanged(name, definition) }
		} else if v.Kind != "handshake" {
			continue
		}
		if changed(v.Input) || !changed([]byte(strings.ReplaceAll(string(v.Input), "note", "nose"))) {
			t.Errorf("the pin does not tell %s from a changed one", v.Input)
		}
	}
	policy, err := LoadPolicy()
	if then := time.Date(2026, 10, 20, 9, 0, 0, 0, time.UTC); err != nil || !policy.Paused(then) || policy.Note(then.Add(time.Hour)) != "muted:credential-egress-in-response" {
		t.Errorf("policy %+v, %v", policy, err)
	}
}

func TestPolicyAsPeopleSaveIt(t *testing.T) {
	path := filepath.Join(scratchState(t), policyFile)
	const clean = "signature_overrides:\n  - id: a\n    action: warn\n"
	for saved, fault := range map[string]string{
		clean:                 "",
		clean + "  - id: b\n": ":4",
		"\ufeff# mine\r\n" + strings.ReplaceAll(clean, "\n", "\r\n"): "",
		clean + "    expires_at: '2999-01-01T00:00:00+02:00'\n":      "",
		clean + "    expires_at: 2999-01-01\n":                       ":4",
		clean + "    expires_at: 2999-01-01 00:00:00Z\n":             "",
		clean + "pause_until: x\n":                                   "paused_until",
		strings.Replace(clean, "warn", "mute", 1):                    ":3",
	} {
		testkit.Write(t, path, saved)
		policy, err := LoadPolicy()
		if action := policy.Action("a", time.Now()); fault == "" && (err != nil || action != Warn) || fault != "" && (err == nil || !strings.Contains(err.Error(), fault) || action != "") {
			t.Errorf("%q gives %q, %v", saved, action, err)
		}
	}
}

func TestEventsAreRedactedAndRotated(t *testing.T) {
	path := filepath.Join(scratchState(t), eventsFile)
	testkit.Write(t, path, strings.Repeat("\n", maxEvents))
	token := "ghp_" + strings.Repeat("aB3dE5gH7", 4)
	if err := Log("notes", ToServer, []detect.Finding{{Signature: "a", Action: detect.Warn, Excerpt: "key " + token}}); err != nil {
		t.Fatal(err)
	}
	if got := string(testkit.Read(t, path)); strings.Contains(got, token) || strings.Count(got, "\n") != 1 || len(testkit.Read(t, path+".1")) != maxEvents {
		t.Errorf("the log holds %.300q", got)
	}
}
