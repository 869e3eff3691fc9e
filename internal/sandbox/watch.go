package sandbox

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
)

const (
	// maxComplaint is the size above which a message is content, and not an error.
	maxComplaint = 8 << 10
	maxHints     = 5
)

// A Watcher passes a confined program's standard error on, and adds which grant the program seems to
// lack. The kernel tells only root what it refused, so this goes by the program's own complaints.
type Watcher struct {
	profile *Profile
	dir     string
	started time.Time

	mu     sync.Mutex
	stderr io.Writer
	tail   []byte
	told   []string
}

// Watch returns a watcher for a program that starts in dir.
func (p *Profile) Watch(dir string, stderr io.Writer) *Watcher {
	return &Watcher{profile: p, dir: dir, started: time.Now(), stderr: stderr}
}

// Write takes the program's standard error.
func (w *Watcher) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tail = append(w.tail, data...)
	w.tail = w.tail[max(0, len(w.tail)-maxComplaint):]
	return w.stderr.Write(data)
}

// Answered takes one of the program's messages, which may say that a call failed.
func (w *Watcher) Answered(message []byte) {
	if len(message) < maxComplaint && bytes.Contains(message, []byte(`rror"`)) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.tell(w.explain(strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\u0027`, `'`).Replace(string(message))))
	}
}

// Exited takes the program's exit code. One from 128 up is a signal's, and no failure of its own.
func (w *Watcher) Exited(code int) {
	if code <= 0 || code >= 128 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	hint := w.explain(string(w.tail))
	if hint == "" {
		hint = "the server ran in a sandbox; if it lacked a file, " + w.profile.Advise(Grant{Path: "PATH"})
	}
	w.tell(hint)
}

func (w *Watcher) tell(hint string) {
	if hint != "" && len(w.told) < maxHints && !slices.Contains(w.told, hint) {
		w.told = append(w.told, hint)
		fmt.Fprintln(w.stderr, "[mcpgate]", text.Inert(hint))
	}
}

// explain returns advice on the last refusal in a complaint, or "".
func (w *Watcher) explain(complaint string) string {
	p := w.profile
	for _, line := range slices.Backward(strings.Split(complaint, "\n")) {
		says := func(signs ...string) bool {
			return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(strings.ToLower(line), sign) })
		}
		denied := says("eacces", "eperm", "permission denied", "operation not permitted")
		if denied {
			if g, found := w.lacking(line); found && w.late(g.Path) {
				return text.Clip(g.Path, 200) + " was made or replaced after the server started; if it should read that, restart it"
			} else if found {
				return p.advice(g)
			}
		}
		if !p.Network && (denied && says("connect", "listen", "bind", "dial") || says("fetch failed", "eai_again", "enotfound", "name resolution")) {
			return "the sandbox kept the server from the network; if it should use it, " + p.Advise(Grant{})
		}
	}
	return ""
}

// late reports whether the file may be newer than the grants that [split] gave for its folder.
func (w *Watcher) late(path string) bool {
	info, err := os.Stat(path)
	return err == nil && w.profile.Closed != nil && w.profile.Allows(Grant{Path: path}) && info.ModTime().After(w.started)
}

func (p *Profile) advice(g Grant) string {
	refused, instead := "the sandbox kept the server from reading ", ""
	if g.Write {
		refused, instead = "the sandbox kept the server from writing ", "; it can keep its files in "+p.Places.Data
	}
	refused += text.Clip(g.Path, 200)
	if !exists(g.Path) && NamesFile(g.Path) {
		g.Path = filepath.Dir(g.Path) // a file can be made only by leave of its folder
	}
	// The path is the server's own word, and must not talk the user out of a secret.
	if p.closes(g.Path) {
		return refused + ", which holds secrets; declare the variables that it needs under its 'env'"
	}
	if !p.Places.Harmless(g) {
		return refused + ", which is not safe to grant" + instead
	}
	return refused + "; if it should, " + p.Advise(g)
}

// NamesFile guesses whether a path that does not exist yet is meant for a file, and not a folder.
func NamesFile(path string) bool { return filepath.Ext(filepath.Base(path)[1:]) != "" }

var pathInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'([^'"]+)'|"(/[^'":]+)"|[\s"](/[^\s'":,]+)`) })

// lacking returns the grant that the last path in a line lacks. An earlier one is often the program's own.
func (w *Watcher) lacking(line string) (Grant, bool) {
	for _, match := range slices.Backward(pathInText().FindAllStringSubmatch(line, -1)) {
		g := Grant{Path: filepath.Clean(match[1] + match[2] + match[3])}
		if !filepath.IsAbs(g.Path) {
			g.Path = filepath.Join(w.dir, g.Path)
		} else if safefile.Within(w.profile.Home(), g.Path) {
			g.Path = safefile.Resolve(g.Path)
		}
		// To read what is absent is another error than a refusal.
		g.Write = w.profile.Allows(g) || !exists(g.Path) || strings.Contains(line, "connect")
		if !w.profile.Allows(g) {
			return g, true
		}
	}
	return Grant{}, false
}
