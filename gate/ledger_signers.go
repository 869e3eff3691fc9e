package gate

import (
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/receipts"
)

func (l *ledgerPass) checkSigners() {
	for file, err := range l.head.BadSigners {
		l.Report(finding.SignerReplaced.At(finding.Span{File: file}, "this signer's file is not trusted: %v", err))
	}
	if l.Base == nil {
		return
	}
	span := func(name string) finding.Span { return finding.Span{File: receipts.SignerPath(name)} }
	for name, now := range l.head.Signers {
		if before, known := l.base.Signers[name]; known && before.Key != now.Key {
			l.Report(finding.SignerReplaced.At(span(name), "the key of signer %s was replaced", name))
		} else if !known && now.Revoked == nil && !l.beforeCommit() {
			l.Report(finding.SignerAdded.At(span(name), "%s is a new signer", name).About("", name))
		}
	}
	for name, before := range l.base.Signers {
		if before.Revoked != nil && !sparesNoMore(l.head.Signers[name].Revoked, before.Revoked) {
			f := finding.SignerUnrevoked.At(span(name), "the revocation of %s was removed, or keeps more segments", name).About("", name)
			if l.beforeCommit() {
				f.Level = finding.Warning
			}
			l.Report(f)
		}
	}
}

// sparesNoMore reports whether the revocation now spares nothing that the one before did not.
func sparesNoMore(now, before *receipts.Revocation) bool {
	return now != nil && !slices.ContainsFunc(now.Keep, func(s receipts.Segment) bool { return !slices.Contains(before.Keep, s) })
}
