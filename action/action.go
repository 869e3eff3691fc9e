// Package action is what action.yml runs. It verifies and audits every project in a repository against
// the base that the workflow's event implies, and tells the runner through its files. It needs no token,
// but with one in [TokenVariable] it also keeps a comment on the pull request, through GITHUB_API_URL.
//
// It reads GITHUB_EVENT_NAME, GITHUB_EVENT_PATH and RUNNER_TEMP, and appends to the files at
// GITHUB_OUTPUT and GITHUB_STEP_SUMMARY.
package action

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

// Options are the Action's inputs.
type Options struct {
	// Dir is absolute. The projects in and under it are checked.
	Dir string
	// Exclude holds patterns of folders, from the top of the repository, whose projects are not.
	Exclude []string
	// Label approves a pull request.
	Label   string
	Offline bool
	// Live also starts the servers, as 'verify --live' does.
	Live bool
	// Version is mcpgate's.
	Version string
}

// Run verifies the projects, writes annotations to log, and returns the exit code.
// Whatever stops the gate is reported like a finding. The error is for a report that cannot be written.
func Run(ctx context.Context, opts Options, log io.Writer) (int, error) {
	// No program that a check starts is to have it.
	token := os.Getenv(TokenVariable)
	if err := os.Unsetenv(TokenVariable); err != nil {
		return 0, err
	}
	r := &report.Report{Command: "verify and audit", Version: opts.Version}
	c, projects, err := verifyAll(ctx, opts)
	if r.Projects = projects; err != nil {
		r.Projects = []*report.Project{{Manifest: lock.ManifestName, Result: gate.Stopped(err)}}
	} else {
		fmt.Fprintln(log, c.account)
	}

	var sarif, summary bytes.Buffer
	if err := errors.Join(r.Write(log, report.GitHub), r.Write(&sarif, report.SARIF), r.Write(&summary, report.Markdown)); err != nil {
		return 0, err
	}
	fmt.Fprintf(&summary, "\n%s\n", c.account)
	if token != "" && c.pullRequest != 0 {
		// A fork's token cannot write, which is no fault of its change.
		if err := keepComment(ctx, token, opts.Dir, c, r); err != nil {
			fmt.Fprintf(log, "No comment was written, so see the summary: %s. It takes a token with pull-requests: write.\n", text.Inert(text.FirstLine(err.Error())))
		}
	}
	// A job can use the Action twice, and must not lose the first report.
	dir, err := os.MkdirTemp(os.Getenv("RUNNER_TEMP"), "mcpgate-")
	if err != nil {
		return 0, err
	}
	sarifFile := filepath.Join(dir, "mcpgate.sarif")
	outputs := fmt.Sprintf("result=%s\nerrors=%d\nwarnings=%d\nprojects=%d\nbase=%s\nsarif-file=%s\n",
		r.Outcome(), r.Count(finding.Error), r.Count(finding.Warning), len(projects), c.base, sarifFile)
	return r.ExitCode(), errors.Join(
		safefile.Write(sarifFile, sarif.Bytes(), safefile.Shared),
		tell("GITHUB_STEP_SUMMARY", summary.String()),
		tell("GITHUB_OUTPUT", outputs),
	)
}

// atOnce bounds the projects that are verified together. Each has its own requests and git processes.
const atOnce = 4

func verifyAll(ctx context.Context, opts Options) (change, []*report.Project, error) {
	g, err := workspace.OpenGit(ctx, opts.Dir)
	if err != nil {
		return change{}, nil, err
	}
	defer g.Close()
	g.Repo.Online = true
	c, err := findChange(ctx, g, opts.Label)
	if err != nil {
		return c, nil, err
	}
	if opts.Live && c.base != "" && !c.approved {
		return c, nil, errors.New("'live' would start a pull request's servers, with any secret that they declare\nhint: set it only for a schedule or a push")
	}
	folders, err := findProjects(ctx, g, c.base, opts.Exclude)
	if err != nil {
		return c, nil, err
	}
	suite := gate.Verify | gate.Audit
	if opts.Live {
		suite |= gate.Live
	}
	projects := make([]*report.Project, len(folders))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, folder := range folders {
		group.Go(func() error {
			projects[i] = verify(ctx, g.Repo.WorkTree, folder, project.VerifyOptions{Suite: suite, Offline: opts.Offline, Base: c.base, Approved: c.approved})
			return nil
		})
	}
	return c, projects, group.Wait()
}

func verify(ctx context.Context, top, folder string, opts project.VerifyOptions) *report.Project {
	root := filepath.Join(top, filepath.FromSlash(folder))
	// Followed, a symlink in a project's place would have another folder judged against its own base.
	if info, err := os.Lstat(root); safefile.Resolve(root) != root || err == nil && !info.IsDir() {
		f := finding.PolicyLoosened.At(finding.Span{File: folder}, "the project's folder is replaced by a symlink or a file")
		if opts.Approved {
			f.Level = finding.Note
		}
		return &report.Project{Result: gate.Result{Findings: []finding.Finding{f}}}
	}
	return (&project.Project{Root: root, Manifest: lock.ManifestName}).Verify(ctx, opts)
}

// tell appends to the runner's file that the variable names.
func tell(variable, content string) error {
	f, err := os.OpenFile(os.Getenv(variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, safefile.Shared)
	if err != nil {
		return fmt.Errorf("%s: %w\nhint: outside GitHub Actions, run 'mcpgate verify'", variable, err)
	}
	_, err = f.WriteString(content)
	return errors.Join(err, f.Close())
}
