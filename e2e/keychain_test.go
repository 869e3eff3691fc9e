//go:build e2e && linux

package e2e

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

// startKeyring waits for the daemon, since a call that came first would have the bus start another, locked one.
const startKeyring = `
printf password | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 2>&1 &
trap "kill -9 $!" EXIT
until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.NameHasOwner string:org.freedesktop.secrets | grep -q true; do
	sleep 0.1
done
`

// TestKeychain keeps the secrets' key in gnome-keyring, on a session bus of the test's own.
func TestKeychain(t *testing.T) {
	u := testkit.NewUser(t, mcpgate)
	value := rand.Text()
	u.Env = slices.DeleteFunc(u.Env, func(v string) bool { return strings.HasPrefix(v, "MCPM_DISABLE_OS_KEYCHAIN=") })
	// With no address at all, the developer's own bus would be found.
	runtime := t.TempDir()
	u.Env = append(u.Env, "VALUE="+value, "XDG_RUNTIME_DIR="+runtime, "DBUS_SESSION_BUS_ADDRESS=unix:path="+filepath.Join(runtime, "none"))
	u.Write("mcpm.yaml", "version: \"1\"\nservers:\n  notes: {command: notes, env: {TOKEN: {secret: true}}}\n")
	withKeyring := func(script string) string {
		return u.Run("timeout", "120", "dbus-run-session", "--", "sh", "-ec", startKeyring+script)
	}
	keyFiles := func() []string {
		files, _ := filepath.Glob(filepath.Join(u.Home, ".mcpm", "keychain", "v1", "*")) // the pattern is well formed
		return files
	}
	const set, get = `printf %s "$VALUE" | mcpgate secrets set notes TOKEN`, "mcpgate secrets get notes TOKEN --reveal"

	if out := withKeyring(set); strings.Contains(out, "no keychain") || keyFiles() != nil {
		t.Fatalf("the key is in %v\n%s", keyFiles(), out)
	}
	if out := withKeyring(get); !strings.Contains(out, value) {
		t.Errorf("a later session got:\n%s", out)
	}

	// Without the bus the value is out of reach, and the key is not replaced.
	if out := u.Exits(2, "sh", "-c", set); !strings.Contains(out, "out of reach") || keyFiles() != nil {
		t.Fatalf("the key is in %v\n%s", keyFiles(), out)
	}

	// A key that was made without a keychain moves into one.
	if err := os.Remove(filepath.Join(u.Home, ".mcpm", "secrets.json")); err != nil {
		t.Fatal(err)
	}
	if out := u.Run("sh", "-c", set); !strings.Contains(out, "no keychain") || len(keyFiles()) != 1 {
		t.Fatalf("the key is in %v\n%s", keyFiles(), out)
	}
	if out := withKeyring("mcpgate secrets migrate; " + get); !strings.Contains(out, value) || keyFiles() != nil {
		t.Errorf("the key is in %v\n%s", keyFiles(), out)
	}
}
