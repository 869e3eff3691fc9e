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
	for _, grant := range grants {
		if grant == mayNetwork {
			config.HandledAccessNet = 0
		} else if info, err := os.Stat(grant[1:]); err == nil {
			rules = append(rules, rule(grant[:1], grant[1:], info.IsDir(), abi))
		}
	}
	return config.Restrict(rules...)
}

func rule(letter, path string, folder bool, abi int) landlock.FSRule {
	switch {
	case letter == mayConnect:
		return landlock.PathAccess(ll.AccessFSResolveUnix, path)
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
