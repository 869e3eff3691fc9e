// Package testkit holds what the tests of several packages share.
package testkit

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Update says to rewrite golden files and stories' expected output.
var Update = flag.Bool("update", false, "rewrite golden files")

// Root returns the root of this module.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns a path in the reference data beside the checkout, and skips the test without it.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no reference data: %v", err)
	}
	return path
}

// Build compiles the main package at the module-relative path pkg into dir, and returns the program's path.
func Build(dir, pkg string) (string, error) {
	program := filepath.Join(dir, filepath.Base(pkg))
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	cmd := exec.Command("go", "build", "-o", program, "./"+pkg)
	cmd.Dir = Root()
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return program, nil
}

// Read returns the content of a file.
func Read(t testing.TB, elem ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Write creates a file, and the folders above it.
func Write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// Golden fails the test unless the file at path holds got. With -update it writes the file.
func Golden(t testing.TB, path string, got []byte) {
	t.Helper()
	if *Update {
		Write(t, path, string(got))
	}
	if want := Read(t, path); !bytes.Equal(got, want) {
		t.Errorf("%s differs; if that is intended, run this test with -update\ngot:\n%s\nwant:\n%s", path, got, want)
	}
}
