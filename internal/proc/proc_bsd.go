//go:build unix && !linux

package proc

import "os"

func executable() (string, error) { return os.Executable() }

// Without subreapers, a process that leaves the group is out of reach.
func adoptOrphans() {}

func strays(int) []int { return nil }

// widen does nothing here: the system sizes pipes by itself.
func widen(*os.File) {}

// OnHangup does nothing here: the end of a stream shows only to its reader.
func OnHangup(*os.File, func()) {}

// Shed does nothing here.
func Shed() {}
