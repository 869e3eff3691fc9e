//go:build linux && (amd64 || arm64)

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A step is a system call that changes a file, held before it takes effect.
type step struct {
	call, path string
	// grows is true of one that needs room on the disk.
	grows bool
}

func (s step) String() string { return s.call + " " + s.path }

// A verdict on a step is the error that it is to fail with, or 0 to let it go on.
type verdict func(step) unix.Errno

// held are the calls that are steps. at is the argument that has the folder's descriptor, with the
// name after it, or else -1 for a call on an open file.
var held = map[uint32]struct {
	name string
	at   int
}{
	unix.SYS_OPENAT: {"create", 0}, unix.SYS_MKDIRAT: {"mkdir", 0}, unix.SYS_UNLINKAT: {"remove", 0},
	unix.SYS_RENAMEAT: {"rename", 2}, unix.SYS_RENAMEAT2: {"rename", 2}, unix.SYS_LINKAT: {"link", 2},
	unix.SYS_FSYNC: {"flush", -1}, unix.SYS_PWRITE64: {"write", -1},
}

// The kernel's struct seccomp_notif and struct seccomp_notif_resp.
type (
	notice struct {
		id              uint64
		pid, _, call, _ uint32
		_               uint64
		args            [6]uint64
	}
	answer struct {
		id, _ uint64
		errno int32
		flags uint32
	}
)

var errNoSteps = errors.New("this kernel cannot hold system calls")

// runInSteps runs cmd, and asks judge about each step of it and of its children. A fault can so be
// put at an exact point, which a timer cannot do, and without privileges, which a mount would need.
func runInSteps(cmd *exec.Cmd, judge verdict) error {
	listener, started, ended := 0, make(chan error), make(chan error, 1)
	go func() {
		runtime.LockOSThread() // for good: the thread keeps the filter, and so must end with the goroutine
		var err error
		if listener, err = holdSteps(); err == nil {
			err = cmd.Start()
		}
		started <- err
	}()
	if err := <-started; err != nil {
		return err
	}
	defer func() { _ = unix.Close(listener) }()
	go func() { ended <- cmd.Wait() }()
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		n, err := unix.Poll(ready, 2000)
		if ready[0].Revents&unix.POLLHUP != 0 || err == nil && n == 0 && len(ended) > 0 {
			return <-ended
		}
		var asked notice
		if ready[0].Revents&unix.POLLIN == 0 || ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &asked) != 0 {
			continue
		}
		reply := answer{id: asked.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if s, ok := asked.step(); ok {
			if errno := judge(s); errno != 0 {
				reply.errno, reply.flags = -int32(errno), 0
			}
		}
		_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply) // fails if the process was killed
	}
}

func ioctl[T any](fd int, request uintptr, value *T) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(value)))
	return errno
}

// holdSteps filters this thread and what it starts, and returns the descriptor that tells of their steps.
func holdSteps() (int, error) {
	const load, equal, has, leave = unix.BPF_LD | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JSET, unix.BPF_RET
	const openFlags = 32 // the offset of the third argument in struct seccomp_data
	hold, allow := unix.SockFilter{Code: leave, K: unix.SECCOMP_RET_USER_NOTIF}, unix.SockFilter{Code: leave, K: unix.SECCOMP_RET_ALLOW}
	filter := []unix.SockFilter{
		{Code: load}, {Code: equal, K: unix.SYS_OPENAT, Jf: 4},
		{Code: load, K: openFlags}, {Code: has, K: unix.O_CREAT, Jf: 1}, hold, allow,
	}
	for call := range held {
		filter = append(filter, unix.SockFilter{Code: equal, K: call, Jf: 1}, hold)
	}
	filter = append(filter, allow)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, errors.Join(errNoSteps, err)
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	if errno != 0 {
		return 0, errors.Join(errNoSteps, errno)
	}
	return int(fd), nil
}

// step reads the call's path. It is no step if it would find nothing to do.
func (n *notice) step() (step, bool) {
	call := held[n.call]
	descriptor := func(fd uint64) string {
		link := fmt.Sprintf("/proc/%d/fd/%d", n.pid, fd)
		if int32(fd) == unix.AT_FDCWD {
			link = fmt.Sprintf("/proc/%d/cwd", n.pid)
		}
		path, _ := os.Readlink(link)
		return path
	}
	if call.at < 0 {
		return step{call.name, descriptor(n.args[0]), true}, true
	}
	name := make([]byte, unix.PathMax)
	local := unix.Iovec{Base: &name[0], Len: unix.PathMax}
	if _, err := unix.ProcessVMReadv(int(n.pid), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(n.args[call.at+1]), Len: unix.PathMax}}, 0); err != nil {
		return step{}, false
	}
	name, _, _ = bytes.Cut(name, []byte{0})
	s := step{call: call.name, path: string(name)}
	if !filepath.IsAbs(s.path) {
		s.path = filepath.Join(descriptor(n.args[call.at]), s.path)
	}
	_, absent := os.Lstat(s.path)
	s.grows = absent != nil && s.call != "rename"
	return s, s.call != "remove" && s.call != "mkdir" || (s.call == "mkdir") == s.grows
}
