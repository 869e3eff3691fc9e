package project

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

// exclusive makes other writing commands wait, so that two at once lose neither's change, and
// finishes what a killed one began. Take it before reading what is to be changed.
func (p *Project) exclusive(dryRun bool) (unlock func(), err error) {
	if err := p.checkCheckedOut(context.Background()); err != nil {
		return nil, err
	}
	if unlock, err = p.waitFor(p.Root); err != nil || dryRun {
		return unlock, err
	}
	// What a killed command left would otherwise go into the next commit.
	for _, dir := range p.glob(".", ".*", ".github/hooks", lock.SurfaceDir, lock.DepsDir+"/*") {
		safefile.Sweep(filepath.Join(p.Root, dir))
	}
	journal, err := p.journal()
	left := 0
	if err == nil {
		left, err = journal.Finish(p.Root)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	if left > 0 {
		p.Progress("an earlier command was interrupted: wrote the %s that it had left", text.Count(left, "file"))
	}
	return unlock, nil
}

// Resume finishes what a killed command began. It is for one that plans before it takes the lock.
func (p *Project) Resume() error {
	journal, err := p.journal()
	if _, absent := os.Stat(string(journal)); err != nil || absent != nil {
		return err
	}
	unlock, err := p.exclusive(false)
	if err == nil {
		unlock()
	}
	return err
}

// exclusiveForUser follows [Project.exclusive] in a command that changes the user's own configs,
// which all projects share. Their lock is the personal stack's.
func (p *Project) exclusiveForUser() (unlock func(), err error) {
	root, err := home.Path("global")
	if err != nil || safefile.Resolve(root) == safefile.Resolve(p.Root) {
		return func() {}, err
	}
	return p.waitFor(root)
}

func (p *Project) waitFor(root string) (unlock func(), err error) {
	path, err := home.Project(root, "write.lock")
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(2*time.Second, func() { p.Progress("waiting for another mcpgate command to finish") }).Stop()
	return safefile.Lock(path)
}

func (p *Project) journal() (safefile.Journal, error) {
	path, err := home.Project(p.Root, "journal.v1")
	return safefile.Journal(path), err
}

// apply writes the changes. A signal between two renames would leave some files new and some old.
func (p *Project) apply(changes []safefile.Change) error {
	held := make(chan os.Signal, 1)
	signal.Notify(held, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(held)
	journal, err := p.journal()
	if err == nil {
		err = journal.Apply(p.Root, changes)
	}
	if err == nil {
		p.pruneFolders(changes)
	}
	return err
}
