package gate

import (
	"errors"
	"path"
	"slices"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/lock"
)

func init() {
	register(Check{Name: "orphaned files", In: Verify, Rules: []*finding.Rule{finding.OrphanedFile}, Run: checkOrphans})
}

func checkOrphans(p *Pass) error {
	surfaces, surfacesErr := p.Head.Files.List(lock.SurfaceDir)
	trees, treesErr := p.Head.Files.List(lock.DepsDir)
	if err := errors.Join(surfacesErr, treesErr); err != nil || p.Head.Lock == nil {
		return err
	}
	orphans := map[string]bool{}
	for _, file := range slices.Concat(surfaces, trees) {
		if path.Base(file.Name) != ".DS_Store" {
			orphans[file.Name] = true
		}
	}
	claim := func(f *lock.File) {
		for name, e := range f.Servers {
			for _, file := range e.Files(name) {
				delete(orphans, file.Path)
			}
		}
	}
	if claim(p.Head.Lock); len(orphans) == 0 {
		return nil
	}
	// The other manifests in the folder share .mcpm. A lock that cannot be read claims nothing.
	all, _ := p.Head.Files.List(".")
	for _, file := range all {
		if isLock, _ := path.Match("*-lock.[yY]*[lL]", file.Name); isLock {
			data, _ := p.Head.Files.ReadFile(file.Name)
			if other, err := lock.ParseLock(file.Name, data); err == nil {
				claim(other)
			}
		}
	}
	for name := range orphans {
		p.Report(finding.OrphanedFile.At(finding.Span{File: name}, "no locked server has this file"))
	}
	return nil
}
