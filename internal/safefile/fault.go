package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

const diskHint = "hint: check the folder's permissions and free space, and try again"

// DiskFault reports whether err is due to a disk that is full or a file that is closed to this user.
// Such an error says nothing of a server or a package, and must not be recorded as their fault.
func DiskFault(err error) bool {
	if path, ok := errors.AsType[*fs.PathError](err); ok && path.Op != "fork/exec" && errors.Is(path, fs.ErrPermission) {
		return true
	} else if link, ok := errors.AsType[*os.LinkError](err); ok && errors.Is(link, fs.ErrPermission) {
		return true
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG) || errors.Is(err, syscall.EROFS)
}

// Advise adds the next step to a [DiskFault] that has none.
func Advise(err error) error {
	if DiskFault(err) && !strings.Contains(err.Error(), "hint:") {
		return fmt.Errorf("%w\n%s", err, diskHint)
	}
	return err
}

// cannot names the file that the user knows, and not a temporary one.
func cannot(verb, name string, err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	} else if link, ok := errors.AsType[*os.LinkError](err); ok {
		err = link.Err
	}
	return fmt.Errorf("%w\n%s", &fs.PathError{Op: "cannot " + verb, Path: name, Err: err}, diskHint)
}
