package project

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/clients"
)

// ClientsPath is PATH without the folders that npx and 'npm run' put there for one run, which no client will have.
func ClientsPath() string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return os.Getenv("npm_execpath") != "" && strings.HasSuffix(filepath.ToSlash(dir), "/node_modules/.bin")
	})
	return strings.Join(dirs, string(os.PathListSeparator))
}

// OnClientsPath returns the program of that name in [ClientsPath], or "".
func OnClientsPath(name string) string {
	for _, dir := range filepath.SplitList(ClientsPath()) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return program
		}
	}
	return ""
}

// findSelf returns the mcpgate that clients will find on PATH, which is often a link that outlasts
// an upgrade. If there is none, it returns this one.
func findSelf() (program string, onPath bool, err error) {
	if program = OnClientsPath("mcpgate"); program != "" {
		return program, true, nil
	}
	program, err = os.Executable()
	return program, false, err
}

// ownProgram is the program of [findSelf], for an entry that names it by its path.
func ownProgram() (string, error) {
	program, _, err := findSelf()
	if err == nil && !(clients.Wrap{Launcher: []string{program}}).ByMCPGate() {
		err = fmt.Errorf("this program is named %s, so its entries would not be known as mcpgate's\nhint: install it as mcpgate", filepath.Base(program))
	}
	return program, err
}

// CheckInstalled fails if the only mcpgate is the one that npx fetched for this run. Entries that
// name it would stop servers which work now.
func CheckInstalled() error {
	if program, onPath, _ := findSelf(); !onPath && slices.Contains(strings.Split(filepath.ToSlash(program), "/"), "_npx") {
		return errors.New("nothing was written: clients would have to start mcpgate, and npx has fetched it for this run only\n" +
			"hint: run 'npm install --global mcpgate', and then this command again")
	}
	return nil
}

// checkStartable is for a plan that writes entries which start mcpgate.
func (p *Project) checkStartable(result *UpResult, dryRun bool) error {
	if _, onPath, _ := findSelf(); !onPath && !p.Global {
		result.Warnings = append(result.Warnings, "mcpgate is not on your PATH, and the clients need it there to start these servers")
	}
	if dryRun {
		return nil
	}
	return CheckInstalled()
}
