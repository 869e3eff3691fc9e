package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// executable names this program even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// strays lists the children of this process that are outside the group.
func strays(group int) []int {
	var pids []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// After the name, which may hold anything, come the state, the parent and the group.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) > 2 && string(fields[1]) == strconv.Itoa(os.Getpid()) && string(fields[2]) != strconv.Itoa(group) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// widen lets a pipe hold a megabyte. It leaves any other file alone.
func widen(f *os.File) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}

// OnHangup calls f once the writer of a pipe or socket has closed it, even if not all has been read.
func OnHangup(stream *os.File, f func()) {
	raw, err := stream.SyscallConn()
	if err != nil {
		return
	}
	go func() {
		_ = raw.Control(func(fd uintptr) {
			for err = unix.EINTR; errors.Is(err, unix.EINTR); {
				_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, -1)
			}
		})
		if err == nil {
			f()
		}
	}()
}

// Shed unmaps the pages of this executable that have been read so far, most of them by initialisers
// of code that a relay never runs. They stay in the page cache, and those that are needed come back.
func Shed() {
	program, err := os.Readlink("/proc/self/exe")
	if err != nil {
		return
	}
	regions, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	for line := range strings.Lines(string(regions)) {
		var access string
		switch fields := strings.Fields(line); {
		case strings.HasSuffix(line, " "+program+"\n"):
			if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &access); err != nil || strings.Contains(access, "w") {
				end = 0
			}
		case len(fields) > 1 && fields[0] == "Anonymous:":
			// A region that a loader or a debugger has written to would lose what they wrote.
			if end != 0 && fields[1] == "0" {
				_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
			}
			end = 0
		}
	}
}
