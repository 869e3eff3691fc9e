package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpgate/mcpgate/internal/sandbox"
)

// A client that cannot parse its entry runs every call unjudged or, with onFailure, none at all.
func TestCommittedEntriesRunInEachShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for mcpgate is a shell script")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "mcpgate"), []byte("#!/bin/sh\nread code; echo \"$*\"; exit $code\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	// The test tools do not include PowerShell. Put pwsh on PATH after any change to the entries.
	for _, shell := range []string{"sh", "bash", "zsh", "pwsh"} {
		if _, err := exec.LookPath(shell); err != nil {
			t.Logf("%s is not installed", shell)
			continue
		}
		for _, id := range []string{"claude-code", "gemini-cli", "windsurf"} {
			host, _ := HookHostOf(id)
			for code, want := range map[string]int{"0": 0, "1": 2, "2": 2} {
				cmd := exec.Command(shell, "-c", host.BeforeCommand(HookStyle{Required: true}))
				cmd.Env = append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"), "HOME="+dir, "CLAUDECODE=1", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
				cmd.Stdin = strings.NewReader(code + "\n")
				if out, err := cmd.CombinedOutput(); !strings.HasPrefix(string(out), "hook --entry "+id+"\n") || cmd.ProcessState.ExitCode() != want {
					t.Errorf("%s in %s, where the hook exits %s: %q, %v", id, shell, code, out, err)
				}
			}
		}
	}
}

func TestNoClientsFileIsSafeToGrant(t *testing.T) {
	var files []string
	for _, client := range All {
		files = append(files, client.Files...)
	}
	for _, host := range HookHosts() {
		files = append(files, host.File)
	}
	at := sandbox.Places{Root: filepath.FromSlash("/src/app")}
	for _, file := range files {
		if at.Exposes(sandbox.Grant{Path: filepath.Join(at.Root, file), Write: true}) == nil {
			t.Errorf("a server may be given %s without a finding", file)
		}
	}
}
