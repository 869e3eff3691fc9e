package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
)

// app is what every command shares: the standard streams and the start folder.
type app struct {
	stdin          *os.File
	stdout, stderr io.Writer
	dir            string
	// global is set once the command has taken the personal stack.
	global bool
}

// start returns the absolute folder that the command starts in.
func (a *app) start() (string, error) {
	if a.dir != "" {
		if info, err := os.Stat(a.dir); err != nil || !info.IsDir() {
			return "", fmt.Errorf("-C %s: no such folder", a.dir)
		}
	}
	return filepath.Abs(a.dir)
}

// path resolves a path that the user typed, which is relative to the start folder.
func (a *app) path(typed string) string {
	if filepath.IsAbs(typed) {
		return typed
	}
	return filepath.Join(a.dir, typed)
}

// root returns the root of the project that the start folder is in.
func (a *app) root() (string, error) {
	dir, err := a.start()
	if err != nil {
		return "", err
	}
	return workspace.Find(dir)
}

// printf writes one line of results. Its text may be foreign.
func (a *app) printf(format string, args ...any) {
	fmt.Fprintln(a.stdout, text.Inert(a.advise(fmt.Sprintf(format, args...))))
}

// progressf writes one line of progress or advice. Its text may be foreign.
func (a *app) progressf(format string, args ...any) {
	fmt.Fprintln(a.stderr, text.Inert(a.advise(fmt.Sprintf(format, args...))))
}

// printJSON writes a result as indented JSON.
func printJSON[T any](a *app, result T) error {
	data, err := json.Marshal(result, jsontext.WithIndent("  "), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "%s\n", text.EscapeJSON(data))
	return err
}

// interactive reports whether a person can answer a question.
func (a *app) interactive() bool { return term.IsTerminal(int(a.stdin.Fd())) }

// confirm asks a question that --yes answers. Without a terminal the answer is no.
func (a *app) confirm(yes bool, question string) bool {
	if yes || !a.interactive() {
		return yes
	}
	answer := strings.ToLower(a.ask(question + " [y/N]"))
	return answer == "y" || answer == "yes"
}

// ask reads one line from the terminal. The end of the input gives "".
func (a *app) ask(prompt string) string {
	fmt.Fprint(a.stderr, text.Inert(prompt), " ")
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
	return strings.TrimSpace(answer)
}
