//go:build linux && (amd64 || arm64)

package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"hash/crc64"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

var (
	faultPoints = flag.Int("faults.points", 1, "at how many points each command meets each kind of fault")
	faultSeed   = flag.Uint64("faults.seed", 1, "chooses those points")
)

// TestFaults plays the stories in testdata/faults, which list the commands that write.
func TestFaults(t *testing.T) {
	t.Parallel()
	if err := runInSteps(exec.Command("true"), func(step) unix.Errno { return 0 }); errors.Is(err, errNoSteps) {
		t.Skip(err)
	}
	cmds := maps.Clone(commands)
	cmds["survives"] = survives
	testscript.Run(t, testscript.Params{Dir: "testdata/faults", Cmds: cmds, RequireExplicitExec: true, ContinueOnError: true, Setup: func(env *testscript.Env) error {
		err := setup(env)
		env.Values[envKey{}] = env.Vars
		return err
	}})
}

type envKey struct{}

// survives ARG… [with ARG…] runs mcpgate, and then again from the same start under each fault: a kill,
// a full disk, a read-only folder, and a second command, which is the same one unless it is given.
//
// After a fault every file must be as before or as after, a failure must be explained, and running the
// command again must leave what no fault leaves. Paths that match $VARIES hold keys or signatures, and
// so are judged by what the shell line $PROBE prints. $INPUT names a file for standard input.
func survives(ts *testscript.TestScript, _ bool, args []string) {
	w := &world{ts: ts, args: args, rival: args}
	for _, variable := range slices.Concat(ts.Value(envKey{}).([]string), registriesOf(ts).Env(), []string{"BROWSER"}) {
		name, _, _ := strings.Cut(variable, "=")
		w.env = append(w.env, name+"="+ts.Getenv(name))
	}
	w.varies = regexp.MustCompile(`[./]lock$|/cache/|/installs/|/\.git/(objects|index)|/details/|/calls\.v1|/memo\.json|/hook-ran/|/sightings|/guard-events|/journal|` +
		`/\.mcpgate-tmp-|^(` + ts.Getenv("VARIES") + `)$`)
	if at := slices.Index(args, "with"); at >= 0 {
		w.args, w.rival = args[:at], args[at+1:]
	}
	w.before = w.snapshot()
	var steps []step
	if out, err := w.inSteps(func(_ *exec.Cmd, s step) unix.Errno { steps = append(steps, s); return 0 }); err != nil || steps == nil {
		ts.Fatalf("without a fault: %v, after %d steps\n%s", err, len(steps), out)
	}
	w.after = w.snapshot()
	w.once = w.state()
	_, _ = w.run(w.args) // it may well say that there is nothing to do
	w.twice = w.state()
	if w.both = w.twice; !slices.Equal(w.args, w.rival) {
		w.restore(w.after)
		_, _ = w.run(w.rival)
		w.both = w.state()
	}

	random := rand.New(rand.NewPCG(*faultSeed, crc64.Checksum([]byte(w.args[0]), crc64.MakeTable(crc64.ISO))))
	var counts []string
	try := func(name string, fault func(at int, s step) error, fits func(step) bool) {
		tried := 0
		for _, at := range random.Perm(len(steps)) {
			if tried < *faultPoints && fits(steps[at]) {
				tried++
				w.restore(w.before)
				if err := fault(at, steps[at]); err != nil {
					w.failures = append(w.failures, fmt.Errorf("%s at step %d (%s): %w", name, at, steps[at], err))
				}
			}
		}
		counts = append(counts, fmt.Sprint(name, ": ", tried))
	}
	commits := func(s step) bool { return s.call == "rename" || s.call == "remove" || s.call == "write" }
	folders := map[string]bool{}
	try("killed before a change", w.kill, commits)
	try("killed while preparing", w.kill, func(s step) bool { return !commits(s) })
	try("disk full", w.fillDisk, func(s step) bool { return s.grows })
	try("read-only folder", w.protect, func(s step) bool {
		seen := folders[filepath.Dir(s.path)]
		folders[filepath.Dir(s.path)] = true
		return !seen && !strings.Contains(s.path, "/tree-") // its name is new in each run
	})
	try("two at once", w.race, func(s step) bool { return s.call == "flush" || commits(s) })
	w.restore(w.after)
	ts.Logf("%s", strings.Join(counts, "; "))
	ts.Check(errors.Join(w.failures...))
}

// A world is a story's folder and home, and one command that changes them.
type world struct {
	ts               *testscript.TestScript
	env, args, rival []string
	varies           *regexp.Regexp
	before, after    files
	// These are the states after the command, after it ran twice, and after it and its rival.
	once, twice, both files
	failures          []error
}

// files are keyed by absolute path. The data of a symlink is its target.
type files map[string]file

type file struct {
	mode fs.FileMode
	data string
}

func (w *world) kill(at int, _ step) error {
	_, _ = w.inSteps(func(cmd *exec.Cmd, _ step) unix.Errno {
		if at--; at == -1 {
			_ = cmd.Process.Kill()
		}
		return 0
	})
	return w.recovers()
}

func (w *world) fillDisk(at int, _ step) error {
	return w.refuse(unix.ENOSPC, func(s step) bool { at--; return at < 0 && s.grows })
}

func (w *world) protect(_ int, in step) error {
	return w.refuse(unix.EACCES, func(s step) bool { return filepath.Dir(s.path) == filepath.Dir(in.path) })
}

func (w *world) refuse(errno unix.Errno, refused func(step) bool) error {
	out, err := w.inSteps(func(_ *exec.Cmd, s step) unix.Errno {
		if refused(s) {
			return errno
		}
		return 0
	})
	said := strings.ToLower(out)
	switch explained := strings.Contains(said, errno.Error()) || strings.Contains(said, "insufficient permission"); {
	case err != nil && (!explained || !strings.Contains(said, "hint:")) || strings.Contains(said, ".mcpgate-tmp-"):
		return fmt.Errorf("the message lacks the cause, the file or the next step:\n%s", out)
	case err == nil && !explained:
		if diff := w.differences(w.state(), w.once); diff != nil {
			return fmt.Errorf("it claims success, but these differ: %s\n%s", diff, out)
		}
	case strings.Contains(said, "nothing was"):
		if diff := w.differences(w.inTree(w.snapshot()), w.inTree(w.before)); diff != nil {
			return fmt.Errorf("it claims that nothing was changed, but these were: %s\n%s", diff, out)
		}
	}
	return w.recovers()
}

// race holds the command at a step until the rival has ended, or waits for a lock.
func (w *world) race(at int, _ step) error {
	rival, ended := w.command(w.rival), make(chan error, 1)
	out, _ := w.inSteps(func(*exec.Cmd, step) unix.Errno {
		if at--; at == -1 {
			w.ts.Check(rival.Start())
			go func() { ended <- rival.Wait() }()
			waits := regexp.MustCompile(fmt.Sprintf(`-> FLOCK.* %d `, rival.Process.Pid))
			for locks := []byte(nil); len(ended) == 0 && !waits.Match(locks); locks, _ = os.ReadFile("/proc/locks") {
				time.Sleep(5 * time.Millisecond)
			}
		}
		return 0
	})
	if at >= 0 {
		return nil // this run had fewer steps
	}
	<-ended
	if diff := w.differences(w.state(), w.both); diff != nil {
		return fmt.Errorf("these differ from one after the other: %s\n%s%s", diff, out, rival.Stdout)
	}
	return nil
}

func (w *world) recovers() error {
	now := w.snapshot()
	for _, path := range w.differences(now, w.before) {
		if !same(now[path], w.after[path]) {
			return fmt.Errorf("%s is neither old nor new: %q", path, now[path].data)
		}
	}
	out, _ := w.run(w.args)
	now = w.state()
	if diff := w.differences(now, w.once); diff != nil && w.differences(now, w.twice) != nil {
		return fmt.Errorf("after the next run these differ: %s\n%s%s", diff, out, now["probe"].data)
	}
	for path := range w.inTree(now) {
		if strings.Contains(path, ".mcpgate-tmp-") {
			return fmt.Errorf("the next run left %s", path)
		}
	}
	return nil
}

func (w *world) command(args []string) *exec.Cmd {
	cmd := exec.Command("mcpgate", args...)
	cmd.Dir, cmd.Env, cmd.Stdout = w.ts.MkAbs("."), w.env, new(bytes.Buffer)
	if cmd.Stderr = cmd.Stdout; w.ts.Getenv("INPUT") != "" {
		cmd.Stdin = strings.NewReader(w.ts.ReadFile(w.ts.Getenv("INPUT")))
	}
	return cmd
}

func (w *world) run(args []string) (string, error) {
	cmd := w.command(args)
	err := cmd.Run()
	return fmt.Sprint(cmd.Stdout), err
}

func (w *world) inSteps(judge func(*exec.Cmd, step) unix.Errno) (string, error) {
	cmd := w.command(w.args)
	err := runInSteps(cmd, func(s step) unix.Errno {
		if !strings.HasPrefix(s.path, w.ts.Getenv("WORK")) || safefile.Within(w.ts.Getenv("TMPDIR"), s.path) {
			return 0
		}
		return judge(cmd, s)
	})
	return fmt.Sprint(cmd.Stdout), err
}

func (w *world) snapshot() files {
	all := files{}
	for _, root := range []string{w.ts.Getenv("WORK"), w.ts.Getenv("HOME")} {
		w.ts.Check(filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if err != nil || path == w.ts.Getenv("TMPDIR") {
				return fs.SkipDir
			}
			f := file{mode: info.Mode()}
			if f.mode.IsRegular() {
				f.data = w.ts.ReadFile(path)
			} else if !f.mode.IsDir() {
				f.data, err = os.Readlink(path)
			}
			all[path] = f
			return err
		}))
	}
	return all
}

// state is a snapshot, with what the probe prints.
func (w *world) state() files {
	all := w.snapshot()
	if line := w.ts.Getenv("PROBE"); line != "" {
		probe := exec.Command("sh", "-c", line)
		probe.Dir, probe.Env = w.ts.MkAbs("."), w.env
		out, err := probe.CombinedOutput()
		all["probe"] = file{0o644, fmt.Sprintf("the probe ends with %v, and prints:\n%s", err, out)}
		w.restore(all)
	}
	return all
}

func (w *world) restore(to files) {
	now := w.snapshot()
	for path, f := range now {
		if f != to[path] {
			w.ts.Check(os.RemoveAll(path))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(to)) {
		switch f := to[path]; {
		case f == now[path] || path == "probe":
		case f.mode.IsDir():
			w.ts.Check(os.Mkdir(path, f.mode.Perm()))
		case f.mode.IsRegular():
			w.ts.Check(os.WriteFile(path, []byte(f.data), f.mode))
		default:
			w.ts.Check(os.Symlink(f.data, path))
		}
	}
}

// inTree returns the files that could be committed.
func (w *world) inTree(all files) files {
	all = maps.Clone(all)
	maps.DeleteFunc(all, func(path string, _ file) bool {
		return !safefile.Within(w.ts.Getenv("WORK"), path) || strings.Contains(path, "/.git/")
	})
	return all
}

func (w *world) differences(a, b files) (paths []string) {
	all := maps.Clone(a)
	maps.Copy(all, b)
	for path, f := range all {
		if !f.mode.IsDir() && !same(a[path], b[path]) && !w.varies.MatchString(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func same(a, b file) bool {
	if a.mode != b.mode || a.data == b.data {
		return a == b
	}
	times := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	return times.ReplaceAllString(a.data, "") == times.ReplaceAllString(b.data, "")
}
