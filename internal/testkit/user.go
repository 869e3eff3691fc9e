package testkit

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/testkit/fakeosv"
)

// A User is a developer with a scratch home and an empty git repository, who runs real programs.
type User struct {
	t testing.TB
	// Home is the home folder, and Dir the folder that commands start in.
	Home, Dir string
	// Env is the whole environment of each command.
	Env []string
}

// NewUser returns a user who has the given program's folder first on PATH. Of this process's
// environment the user has only what npm needs to reach its registry.
func NewUser(t testing.TB, program string) *User {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	u := &User{t: t, Home: filepath.Join(base, "home"), Dir: filepath.Join(base, "project")}
	osv := fakeosv.New()
	t.Cleanup(osv.Close)
	u.Env = []string{
		"MCPGATE_OSV=" + osv.URL,
		"HOME=" + u.Home,
		"PATH=" + filepath.Dir(program) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1", "MCPM_DISABLE_OS_KEYCHAIN=1",
	}
	for _, name := range []string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "npm_config_registry"} {
		if value, ok := os.LookupEnv(name); ok {
			u.Env = append(u.Env, name+"="+value)
		}
	}
	if realHome, err := os.UserHomeDir(); err == nil {
		u.Env = append(u.Env, "npm_config_userconfig="+filepath.Join(realHome, ".npmrc"), "npm_config_cache="+filepath.Join(realHome, ".npm"))
	}
	Write(t, filepath.Join(u.Home, ".gitconfig"), "[init]\ndefaultBranch = main\n[user]\nname = test\nemail = test@example.com\n")
	if err := os.Mkdir(u.Dir, 0o755); err != nil {
		t.Fatal(err)
	}
	u.Run("git", "init", "--quiet")
	return u
}

// Command returns a command that runs as the user.
func (u *User) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), program, args...)
	cmd.Dir, cmd.Env = u.Dir, u.Env
	return cmd
}

// Run runs a command that must succeed, and returns its output, both streams together.
func (u *User) Run(program string, args ...string) string {
	u.t.Helper()
	return u.Exits(0, program, args...)
}

// Exits runs a command that must end with the code, and returns its output, both streams together.
func (u *User) Exits(code int, program string, args ...string) string {
	u.t.Helper()
	var out bytes.Buffer
	cmd := u.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		u.t.Fatal(err)
	}
	if got := cmd.ProcessState.ExitCode(); got != code {
		u.t.Fatalf("%s %s: exit code %d, want %d\n%s", program, strings.Join(args, " "), got, code, &out)
	}
	return out.String()
}

// Write creates a file in the user's folder.
func (u *User) Write(name, content string) {
	u.t.Helper()
	Write(u.t, filepath.Join(u.Dir, name), content)
}

// Read returns a file in the user's folder.
func (u *User) Read(name string) string {
	u.t.Helper()
	return string(Read(u.t, u.Dir, name))
}
