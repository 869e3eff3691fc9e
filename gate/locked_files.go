package gate

import (
	"bytes"
	"errors"
	"io/fs"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{Name: "locked files", In: Verify | Audit, Run: checkLockedFiles, Rules: []*finding.Rule{
		finding.SurfaceEdited, finding.DepsEdited, finding.DepsMismatch, finding.IntegrityMissing,
	}})
}

func checkLockedFiles(p *Pass) error {
	return p.Head.eachEntry(func(name string, e *lock.Entry) error {
		checkHashed(p, name, e)
		for _, file := range e.Files(name) {
			rule, what := finding.SurfaceEdited, "surface"
			if strings.HasPrefix(file.Path, lock.DepsDir) {
				rule, what = finding.DepsEdited, "dependency lock"
			}
			data, err := p.Head.Files.ReadFile(file.Path)
			switch {
			case errors.Is(err, fs.ErrNotExist):
				p.Report(rule.At(p.Head.Lock.Doc.Value(file.Key...), "the %s of %q is missing: %s", what, name, file.Path).About(name, file.Path).
					Fixf("commit the file if you have it (does .gitignore hide it?), or run 'mcpgate lock'"))
			case err != nil:
				return err
			case lock.FileDigest(file.Path, data) != file.Digest:
				p.Report(rule.At(p.editedLine(file, data), "the %s of %q is not the one that was locked", what, name).About(name, ""))
			case rule == finding.DepsEdited:
				if err := checkTree(p, name, e, data); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// editedLine returns the first line that differs from the locked file, if the base or HEAD has that.
// A digest alone does not say where the edit is.
func (p *Pass) editedLine(file lock.LockedFile, data []byte) finding.Span {
	span := finding.Span{File: file.Path}
	var earlier []lock.Files
	if p.Base != nil {
		earlier = append(earlier, p.Base.Files)
	}
	if p.Committed != nil {
		if files, err := p.Committed(); err == nil {
			earlier = append(earlier, files)
		}
	}
	for _, files := range earlier {
		if old, err := lock.ReadLocked(files, file.Path, file.Digest); err == nil {
			old, data = text.LF(old), text.LF(data)
			same := 0
			for same < min(len(old), len(data)) && old[same] == data[same] {
				same++
			}
			span.Line = 1 + bytes.Count(data[:same], []byte("\n"))
			break
		}
	}
	return span
}
