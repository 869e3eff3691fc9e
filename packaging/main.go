//go:build packaging

// Packaging writes the files that a release ships beside the binary: man pages, completions, and the
// licences of what is linked in. The build tag keeps it out of 'go install ./...', which pre-commit runs.
//
//	go run -tags packaging ./packaging FOLDER VERSION UNIX-TIME
package main

import (
	"bytes"
	"errors"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/mcpgate/mcpgate/internal/cli"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: packaging FOLDER VERSION UNIX-TIME")
	}
	if err := write(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func write(dir, version, unixTime string) error {
	seconds, err := strconv.ParseInt(unixTime, 10, 64)
	if err != nil {
		return err
	}
	files := manual(cli.Command(nil), version, time.Unix(seconds, 0).UTC())
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		var script bytes.Buffer
		root := cli.Command(&script)
		root.SetArgs([]string{"completions", shell})
		if err := root.Execute(); err != nil {
			return err
		}
		if shell == "powershell" {
			shell = "ps1"
		}
		files = append(files, safefile.Change{Path: "completions/mcpgate." + shell, Data: script.Bytes()})
	}
	licences, err := notices()
	// An earlier run may have left the page of a command that is gone.
	if err := errors.Join(err, os.RemoveAll(dir+"/man"), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return safefile.Apply(dir, append(files, safefile.Change{Path: "NOTICES", Data: licences}))
}
