package launch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/lock"
)

// codeSuffixes mark files that are never carried, so that only the locked code runs.
var codeSuffixes = []string{".js", ".cjs", ".mjs", ".ts", ".node", ".wasm", ".py", ".pyc", ".pth", ".so", ".dylib", ".dll", ".pyd", ".exe", ".cmd"}

// carryData gives the tree at dir the data that the same package wrote into the tree in which it last ran.
// Some servers keep data beside their code, and would otherwise start empty after each update.
func carryData(r Request, dir string) error {
	p := r.Pinned
	key := canon.Digest([]byte(string(p.Artifact.RegistryType) + ":" + p.Artifact.Identifier))
	note, err := home.Project(r.Root, "installs", "v1", lock.Slug(p.Name)+"-"+key[len(key)-32:]+".last")
	if err != nil {
		return err
	}
	if last, _ := safefile.Read(note); string(last) == dir {
		return nil
	}
	unlock, err := safefile.Lock(note + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	last, err := safefile.Read(note)
	if err == nil && string(last) != dir {
		err = linkData(string(last), dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return safefile.Write(note, []byte(dir), safefile.Private)
}

// linkData links into one tree each file that was written in another after it was installed.
func linkData(from, to string) error {
	fromStamp, fromErr := os.Stat(filepath.Join(from, "..", "current"))
	toStamp, toErr := os.Stat(filepath.Join(to, "..", "current"))
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || d.Name() == "package.json" || slices.Contains(codeSuffixes, filepath.Ext(name)) {
			return err
		}
		source, err := d.Info()
		if err != nil || source.Mode()&0o111 != 0 || !source.ModTime().After(fromStamp.ModTime()) {
			return err
		}
		path := filepath.Join(to, name)
		if there, err := os.Stat(path); err == nil && there.ModTime().After(toStamp.ModTime()) && !source.ModTime().After(there.ModTime()) {
			return nil // it has run here too, and this is the newer
		}
		_ = os.Remove(path) // the source stays, so a kill here loses nothing; if this fails, so does the link
		now := time.Now()   // which marks it as data in this tree too
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Link(filepath.Join(from, name), path), os.Chtimes(path, now, now))
	})
}
