package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

// A process can restrict only itself, so a copy of this executable does that and then becomes the
// program. Its arguments are grants, each a letter and a path, then "--", the program and its own.
const (
	helperName = "mcpgate-sandbox"

	mayRead    = "r"
	mayWrite   = "w"
	mayConnect = "s"
	mayNetwork = "n"
	mayList    = "l"
	// isClosed takes a file out of the grants to read that follow it.
	isClosed = "x"
)

// Here it spares the helper the rest of the start-up, and works in every binary, tests included.
func init() {
	if len(os.Args) > 0 && os.Args[0] == helperName {
		fmt.Fprintln(os.Stderr, "mcpgate:", enter(os.Args[1:]))
		os.Exit(126)
	}
}

func probe() Support {
	abi, err := kernelABI()
	if err != nil {
		return Support{Missing: "this kernel has no Landlock, or it is switched off: " + err.Error()}
	}
	return supportOf("landlock", abi)
}

// kernelABI agrees with go-landlock, which uses no more than ABI 5 where signals have a known fault.
func kernelABI() (int, error) {
	const signalsFixed = 1 << 1
	abi, err := ll.LandlockGetABIVersion()
	if errata, err := ll.LandlockGetErrata(); err != nil || errata&signalsFixed == 0 {
		abi = min(abi, abiSignals-1)
	}
	return abi, err
}

func (p *Profile) wrap(cmd *exec.Cmd) error {
	args := []string{helperName}
	add := func(letter string, paths ...string) {
		for _, path := range paths {
			args = append(args, letter+path)
		}
	}
	add(isClosed, p.Closed...)
	add(mayRead, around([]string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/proc", "/sys",
		"/nix/store", "/gnu/store", "/snap", "/var/lib/ca-certificates", "/var/cache/fontconfig",
		"/etc/resolv.conf", // mostly a link into /run
	}, safefile.Resolve(p.Places.Home))...)
	add(mayRead, "/dev/random", "/dev/urandom")
	add(mayRead, p.Read...)
	add(mayWrite, "/dev/null", "/dev/zero", "/dev/full")
	add(mayWrite, p.writable()...)
	add(mayConnect, "/run/systemd/userdb", "/var/lib/sss/pipes/nss")
	if p.Network {
		add(mayNetwork, "")
		add(mayConnect, "/run/systemd/resolve", "/run/nscd", "/run/avahi-daemon")
	}
	cmd.Path, cmd.Args = "/proc/self/exe", slices.Concat(args, []string{"--", cmd.Path}, cmd.Args)
	return nil
}

// enter returns only if it fails.
func enter(args []string) error {
	end := slices.Index(args, "--")
	abi, err := kernelABI()
	if err == nil {
		err = restrict(args[:end], abi)
	}
	if err != nil {
		return fmt.Errorf("cannot enter the sandbox: %w", err)
	}
	return fmt.Errorf("cannot start %q: %w", args[end+1], syscall.Exec(args[end+1], args[end+2:], os.Environ()))
}

func restrict(grants []string, abi int) error {
	config := landlock.V11.BestEffort()
	var rules []landlock.Rule
	allow := func(letter string, paths ...string) {
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				rules = append(rules, rule(letter, path, info.IsDir(), abi).IgnoreIfMissing())
			}
		}
	}
	var closed []string
	for _, grant := range grants {
		switch letter, path := grant[:1], grant[1:]; letter {
		case mayNetwork:
			config.HandledAccessNet = 0
		case isClosed:
			closed = append(closed, path)
		case mayRead:
			listed, read := split(path, closed)
			allow(mayList, listed...)
			allow(mayRead, read...)
		default:
			allow(letter, path)
		}
	}
	return config.Restrict(rules...)
}

func rule(letter, path string, folder bool, abi int) landlock.FSRule {
	switch {
	case letter == mayConnect:
		return landlock.PathAccess(ll.AccessFSResolveUnix, path)
	case letter == mayList:
		return landlock.PathAccess(ll.AccessFSReadDir, path)
	case letter == mayRead && folder:
		return landlock.RODirs(path)
	case letter == mayRead:
		return landlock.ROFiles(path)
	case !folder:
		return landlock.RWFiles(path).WithIoctlDev().WithResolveUnix()
	case abi < abiRefer:
		// Asked for a right to move files that the kernel lacks, go-landlock would enforce nothing at all.
		return landlock.RWDirs(path)
	}
	return landlock.RWDirs(path).WithRefer().WithResolveUnix()
}
