package trust

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/proc"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// ScannerVariable names the external scanner.
const ScannerVariable = "MCPM_EXTERNAL_SCANNER"

const (
	scannerError = "scanner-error"
	scanTime     = 30 * time.Second
	maxScanReply = 4 << 20
	scansAtOnce  = 8
)

// A Scanner is the program that MCPM_EXTERNAL_SCANNER names. 'PROGRAM --version' must succeed, and
// 'PROGRAM --json NAME' must print {"findings": [{"severity", "description", "location"}]}.
type Scanner struct {
	path  func() (string, error)
	slots chan struct{}
}

// A Scan is what the scanner said of a server, or why it said nothing.
type Scan struct {
	worked   bool
	findings []Finding
}

// NewScanner returns the scanner, or nil if none is set. It will not run one from under root.
func NewScanner(ctx context.Context, root string) *Scanner {
	program := strings.TrimSpace(os.Getenv(ScannerVariable))
	if program == "" {
		return nil
	}
	return &Scanner{slots: make(chan struct{}, scansAtOnce), path: sync.OnceValues(func() (string, error) {
		path, err := findScanner(program, root)
		if err == nil {
			var code int
			if _, code, err = runScanner(ctx, path, "--version"); err == nil && code != 0 {
				err = errors.New("it failed on --version")
			}
		}
		return path, err
	})}
}

func findScanner(program, root string) (string, error) {
	path, err := exec.LookPath(program)
	switch {
	case launcher(program) || err == nil && launcher(safefile.Resolve(path)):
		return "", errors.New("it is a package runner, shell or interpreter, which would run the server's name")
	case err != nil:
		return "", errors.New("it was not found; name one program, without arguments")
	case !filepath.IsAbs(path) || root != "" && safefile.Within(safefile.Resolve(root), safefile.Resolve(path)):
		return "", errors.New("its path is relative or in the project, where a change could replace it")
	}
	return path, nil
}

func launcher(path string) bool {
	name, _, _ := strings.Cut(strings.ToLower(filepath.Base(path)), ".")
	return slices.Contains(strings.Fields(`npx npx-cli npm npm-cli pnpm pnpx yarn bun bunx deno node uv uvx pip pipx python ruby perl
		docker podman env sh bash dash zsh ksh csh tcsh fish cmd powershell pwsh`), strings.TrimRight(name, "0123456789"))
}

// Scan runs the scanner on a server. One that fails counts as absent. A nil scanner gives nil.
func (s *Scanner) Scan(ctx context.Context, name string) *Scan {
	if s == nil {
		return nil
	}
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	findings, err := s.scan(ctx, name)
	if err != nil {
		findings = []Finding{{"low", scannerError, "the external scanner counts as absent: " + err.Error(), ScannerVariable, "external", true}}
	}
	return &Scan{worked: err == nil, findings: findings}
}

func (s *Scanner) scan(ctx context.Context, name string) (findings []Finding, err error) {
	path, err := s.path()
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(name, "-") {
		return nil, errors.New("it would take the server's name for an option")
	}
	out, code, err := runScanner(ctx, path, "--json", name)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Findings []struct {
			Severity    string `json:"severity"`
			Description string `json:"description"`
			Location    string `json:"location"`
		} `json:"findings"`
	}
	if json.Unmarshal(text.Decode(out), &reply) != nil || reply.Findings == nil {
		return nil, errors.New(`it did not print {"findings": […]}`)
	}
	// Many scanners fail when they find something. One that fails with nothing found has not looked.
	if code != 0 && len(reply.Findings) == 0 {
		return nil, fmt.Errorf("it exited with code %d", code)
	}
	for _, f := range reply.Findings {
		severity := lock.Severity(strings.ToLower(f.Severity))
		if !severity.Exceeds("none") {
			severity = "high"
		}
		clip := func(s string) string { return text.Clip(detect.Redact(s), 300) }
		findings = append(findings, Finding{severity, "prompt-injection", clip(f.Description), clip(f.Location), "external", true})
	}
	return findings, nil
}

// runScanner starts the program away from the project, whose files it might otherwise obey.
func runScanner(ctx context.Context, path string, args ...string) (out []byte, code int, err error) {
	ctx, cancel := context.WithTimeout(ctx, scanTime)
	defer cancel()
	cmd := exec.Command(path, args...)
	cmd.Dir = filepath.Dir(path)
	p, err := proc.Start(cmd, io.Discard)
	if err != nil {
		return nil, 0, errors.New("it did not start")
	}
	defer p.Stdout.Close()
	_ = p.Stdin.Close()
	defer context.AfterFunc(ctx, func() { p.Stop(0) })()
	if out, err = io.ReadAll(io.LimitReader(p.Stdout, maxScanReply+1)); len(out) > maxScanReply {
		p.Stop(0)
		return nil, 0, fmt.Errorf("it printed more than the limit of %d MiB", maxScanReply>>20)
	}
	if code = p.Stop(scanTime); ctx.Err() != nil {
		err = errors.New("it did not finish in time")
	}
	return out, code, err
}
