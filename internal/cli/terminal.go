package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcpgate/mcpgate/internal/text"
)

// styled reports whether f is a terminal that obeys escape codes.
func styled(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// coloured reports whether what is written to f may be coloured.
func coloured(f *os.File) bool { return styled(f) && os.Getenv("NO_COLOR") == "" }

// colour reports whether results may be coloured.
func (a *app) colour() bool { return coloured(os.Stdout) }

// terminalWidth is that of the terminal to which results go, or 0 if they go elsewhere.
func terminalWidth() int {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		return 0
	}
	return width
}

// errInterrupted ends a command with the code that a shell gives one which Ctrl-C has ended.
const errInterrupted = exitCode(128 + syscall.SIGINT)

// askMasked reads a line without showing it. Left to itself, Ctrl-C would leave the terminal so.
func (a *app) askMasked(prompt string) ([]byte, error) {
	fd := int(a.stdin.Fd())
	usual, err := term.GetState(fd)
	if err != nil {
		return nil, err
	}
	interrupted, done := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(interrupted, os.Interrupt)
	defer signal.Stop(interrupted)
	fmt.Fprint(a.stderr, text.Inert(prompt), " ")
	defer fmt.Fprintln(a.stderr)
	var line []byte
	go func() {
		line, err = term.ReadPassword(fd)
		close(done)
	}()
	select {
	case <-done:
		return line, err
	case <-interrupted:
		return nil, errors.Join(errInterrupted, term.Restore(fd, usual))
	}
}

// outlastReader lets a command finish, with its own exit code, after a reader such as head has gone.
func (a *app) outlastReader() {
	// Unlike ignoring the signal, this does not pass to the servers that are started.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	a.stdout = unheard{a.stdout}
}

type unheard struct{ io.Writer }

func (u unheard) Write(data []byte) (int, error) {
	n, err := u.Writer.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		return len(data), nil
	}
	return n, err
}

// mayTakeLong reports whether the command can wait for a network, an install, a server or a long
// history. Those that serve, or wait for their input, are not at work when they are silent.
func mayTakeLong(cmd *cobra.Command) bool {
	return slices.Contains([]string{
		"init", "lock", "up", "diff", "verify", "audit", "search", "info", "why", "install", "remove", "enable", "disable",
		"update", "outdated", "import", "doctor", "publish", "publish check",
		"policy replay", "receipts audit", "receipts log", "receipts verify", "receipts repair", "receipts prune",
	}, nameOf(cmd))
}

const (
	// quietFor is how long a command may say nothing before the spinner shows.
	quietFor  = 500 * time.Millisecond
	spinEvery = 125 * time.Millisecond
)

// A spinner shows on a terminal's last line that a silent command is still at work. All output goes
// through it, so that it is gone before a line is written, and never covers a question.
type spinner struct {
	terminal io.Writer
	started  time.Time

	mu      sync.Mutex
	written time.Time
	frames  int
	// midLine is set while the last line is unfinished, as a prompt is.
	shown, midLine, stopped bool
}

// showProgress routes the output through a spinner, and returns what ends it.
func (a *app) showProgress() (stop func()) {
	s := &spinner{terminal: a.stderr, started: time.Now(), written: time.Now()}
	a.stdout, a.stderr = s.around(a.stdout), s.around(a.stderr)
	go func() {
		for now := range time.Tick(spinEvery) {
			s.tick(now)
		}
	}()
	return s.stop
}

func (s *spinner) tick(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped || s.midLine || now.Sub(s.written) < quietFor {
		return
	}
	s.frames++
	s.shown = true
	fmt.Fprintf(s.terminal, "\r%c working (%s)\x1b[K", `|/-\`[s.frames%4], now.Sub(s.started).Truncate(time.Second))
}

func (s *spinner) erase() {
	if s.shown {
		s.shown = false
		fmt.Fprint(s.terminal, "\r\x1b[K")
	}
}

func (s *spinner) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	s.erase()
}

func (s *spinner) around(w io.Writer) io.Writer { return spinnerWriter{s, w} }

type spinnerWriter struct {
	*spinner
	out io.Writer
}

func (w spinnerWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(data) > 0 {
		w.erase()
		w.written, w.midLine = time.Now(), data[len(data)-1] != '\n'
	}
	return w.out.Write(data)
}
