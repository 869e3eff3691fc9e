package main

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["canary"] = canary
	commands["nowhere"] = nowhere
	commands["mcpmseal"] = mcpmSeal
}

// canary VAR FILE makes a string shaped like a token, and puts it in $VAR and in $HOME/FILE.
func canary(ts *testscript.TestScript, _ bool, args []string) {
	value := "ghp" + "_" + (rand.Text() + rand.Text())[:36]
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
