//go:build !linux && !darwin

package sandbox

import (
	"errors"
	"os/exec"
	"runtime"
)

func probe() Support { return Support{Missing: "there is no sandbox for " + runtime.GOOS} }

func (*Profile) wrap(*exec.Cmd) error { return errors.New(probe().Missing) }
