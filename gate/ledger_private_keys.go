package gate

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/receipts"
)

func init() {
	register(Check{Name: "private keys", In: Verify, Rules: []*finding.Rule{finding.PrivateKeyTracked}, Run: checkPrivateKeys})
}

// checkPrivateKeys reads the index, since a key that is on disk and ignored is where it should be.
func checkPrivateKeys(p *Pass) error {
	if p.Tracked == nil {
		return nil
	}
	tracked, err := p.Tracked()
	if err != nil {
		return err
	}
	files, err := tracked.List(".")
	for _, file := range files {
		if file.ID == "" || !mayBeKey(file.Name) {
			continue
		}
		data, err := tracked.ReadFile(file.Name)
		if errors.Is(err, finding.ErrNotChecked) {
			return err
		}
		if !bytes.Contains(data, []byte("privateKey")) {
			continue
		}
		if key, err := receipts.ParseKey(data); err == nil {
			name := key.Public().Name()
			p.Report(finding.PrivateKeyTracked.At(finding.Span{File: file.Name}, "this file holds the private half of the signing key %s", name).About("", name))
		}
	}
	return err
}

// mayBeKey goes by the name, since reading every file would make each commit in a large repository slow.
func mayBeKey(name string) bool {
	name = strings.ToLower(name)
	if !slices.Contains([]string{"", ".json", ".key", ".txt", ".bak", ".old"}, path.Ext(name)) {
		return false
	}
	words := []string{"key", "signing", "signer", "gateway", "secret", "private", "backup"}
	return path.Dir(name) == "." && path.Ext(name) == ".json" || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}
