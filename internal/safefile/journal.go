package safefile

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Journal is the path of a file that records changes to several files while they are being made,
// so that the rest can be made after a kill. Its user keeps other writers out.
type Journal string

// An entry is a change, with the state of its file before it.
type entry struct {
	Change
	Before state
}

// A state is the digest of a file, or zero for one that is absent.
type state [sha256.Size]byte

func stateOf(data []byte) state {
	if data == nil {
		return state{}
	}
	return sha256.Sum256(data)
}

// found returns the state of the change's file. One that cannot be read counts as absent.
func (c Change) found(root string) state {
	path, _ := c.target(root)
	data, _ := Read(path)
	return stateOf(data)
}

// Apply is the function [Apply], with a record.
func (j Journal) Apply(root string, changes []Change) error {
	var entries []entry
	for _, c := range changes {
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.Path == c.Path })
		if before := c.found(root); before != stateOf(c.Data) {
			entries = append(entries, entry{c, before})
		}
	}
	if len(entries) < 2 {
		return Apply(root, changes)
	}
	err := apply(root, changes, func() error {
		record, err := json.Marshal(entries, json.FormatNilSliceAsNull(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		return Write(string(j), record, Private)
	})
	if err == nil {
		_ = os.Remove(string(j)) // one that stays has nothing left to do
	}
	return err
}

// Finish makes the changes that an interrupted [Journal.Apply] had left, and returns how many.
// It makes none if that had not begun, or if anything has edited or restored one of its files since.
func (j Journal) Finish(root string) (int, error) {
	record, err := os.ReadFile(string(j))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	var entries []entry
	if json.Unmarshal(record, &entries) != nil {
		entries = nil
	}
	var left []Change
	for i, e := range entries {
		if now := e.found(root); now == e.Before && i > 0 {
			left = append(left, e.Change)
		} else if now != stateOf(e.Data) || left != nil {
			left = nil
			break
		}
	}
	if err := Apply(root, left); err != nil {
		return 0, err
	}
	return len(left), os.Remove(string(j))
}
