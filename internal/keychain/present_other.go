//go:build !linux

package keychain

import "runtime"

func present() bool { return runtime.GOOS == "darwin" || runtime.GOOS == "windows" }
