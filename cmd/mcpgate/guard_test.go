package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/confedit"
)

func init() {
	commands["entry"] = startEntry
	programs["converse"] = converse
}

// entry CONFIG NAME runs what a client's config starts under that name.
func startEntry(ts *testscript.TestScript, neg bool, args []string) {
	doc, err := confedit.Parse(args[0], []byte(ts.ReadFile(args[0])))
	ts.Check(err)
	entry := doc.Get("mcpServers", args[1])
	var words []string
	for _, arg := range entry.Get("args").Children() {
		words = append(words, arg.Text)
	}
	if err := ts.Exec(entry.Get("command").Scalar(), words...); (err != nil) != neg {
		ts.Fatalf("the entry ended with: %v", err)
	}
}

// converse PROGRAM [ARG…] sends a server each line of standard input and prints its answer.
// A line that starts with "$ " is a command to run in between.
func converse() {
	server := exec.Command(os.Args[1], os.Args[2:]...)
	server.Stderr = os.Stderr
	in, _ := server.StdinPipe()
	out, _ := server.StdoutPipe()
	err := server.Start()
	answers := bufio.NewScanner(out)
	for lines := bufio.NewScanner(os.Stdin); err == nil && lines.Scan(); {
		if command, ok := strings.CutPrefix(lines.Text(), "$ "); ok {
			words := strings.Fields(command)
			err = exec.Command(words[0], words[1:]...).Run()
		} else if _, err = io.WriteString(in, lines.Text()+"\n"); answers.Scan() {
			fmt.Println(answers.Text())
		}
	}
	if _ = in.Close(); err != nil || server.Wait() != nil {
		fmt.Fprintln(os.Stderr, "converse:", err)
		os.Exit(1)
	}
}
