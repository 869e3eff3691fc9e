package main

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/cli"
)

func init() {
	commands["canary"] = canary
	commands["nowhere"] = nowhere
	commands["mcpmseal"] = mcpmSeal
	commands["discreet"] = discreet
	commands["everycommand"] = everyCommand
}

// canary VAR FILE makes a string shaped like a token, and puts it in $VAR and in $HOME/FILE.
func canary(ts *testscript.TestScript, _ bool, args []string) {
	value := "ghp" + "_" + (rand.Text() + rand.Text())[:34] + "42" // capitals with no digits would pass for a word
	ts.Setenv(args[0], value)
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("HOME"), args[1]), []byte(value+"\n"), 0o600))
}

// nowhere VALUE fails if a file of the story's folder or home holds the value.
func nowhere(ts *testscript.TestScript, _ bool, args []string) {
	for _, dir := range []string{ts.Getenv("WORK"), ts.Getenv("HOME")} {
		ts.Check(filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
			if err != nil || !d.Type().IsRegular() {
				return err
			}
			data, err := os.ReadFile(path)
			if bytes.Contains(data, []byte(args[0])) {
				return fmt.Errorf("%s holds the secret", path)
			}
			return err
		}))
	}
}

// discreet CODE PROGRAM [ARG…] is exits, and then fails if the output or any file holds $SECRET.
// It notes in $RAN which of mcpgate's commands that was.
func discreet(ts *testscript.TestScript, neg bool, args []string) {
	exits(ts, neg, args)
	if strings.Contains(ts.ReadFile("stdout")+ts.ReadFile("stderr"), ts.Getenv("SECRET")) {
		ts.Fatalf("the output holds the secret")
	}
	nowhere(ts, neg, []string{ts.Getenv("SECRET")})
	if args[1] == "agent" {
		args = []string{"", "mcpgate", "serve"}
	}
	if cmd, _, err := cli.Command(io.Discard).Find(args[2:]); err == nil && args[1] == "mcpgate" {
		ts.Setenv("RAN", ts.Getenv("RAN")+","+cmd.CommandPath())
	}
}

// everycommand fails unless discreet has run each of mcpgate's commands.
func everyCommand(ts *testscript.TestScript, _ bool, _ []string) {
	var missing []string
	for todo := cli.Command(io.Discard).Commands(); len(todo) > 0; todo = append(todo[1:], todo[0].Commands()...) {
		if path := todo[0].CommandPath(); !slices.Contains(strings.Split(ts.Getenv("RAN"), ","), path) {
			missing = append(missing, path)
		}
	}
	if missing != nil {
		ts.Fatalf("add to this story: %s", strings.Join(missing, ", "))
	}
}

// mcpmseal VAR VALUE sets $VAR to the value as mcpm stores it on a machine without a keychain.
func mcpmSeal(ts *testscript.TestScript, _ bool, args []string) {
	host, err := os.Hostname()
	ts.Check(err)
	me, err := user.Current()
	ts.Check(err)
	salt, nonce := []byte(rand.Text()[:16]), []byte(rand.Text()[:12])
	key, err := pbkdf2.Key(sha256.New, "mcpm:"+host+":"+me.Username, salt, 600_000, 32)
	ts.Check(err)
	block, err := aes.NewCipher(key)
	ts.Check(err)
	aead, err := cipher.NewGCM(block)
	ts.Check(err)
	ts.Setenv(args[0], fmt.Sprintf("%x:%x:%x", salt, nonce, aead.Seal(nil, nonce, []byte(args[1]), nil)))
}
