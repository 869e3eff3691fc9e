package sandbox

import (
	"bytes"
	"fmt"
	"os/exec"
	"sync"
)

var tried struct {
	sync.Once
	Support
}

// probe tries a real profile, since Seatbelt refuses one inside another sandbox, such as an agent's.
func probe() Support {
	tried.Do(func() {
		cmd := exec.Command("/usr/bin/true")
		_ = (&Profile{Temp: TempName(), Network: true, Places: Places{Home: "/Users"}}).wrap(cmd)
		tried.Support = supportOf("seatbelt", 0)
		if out, err := cmd.CombinedOutput(); err != nil {
			tried.Support = Support{Missing: fmt.Sprintf("%s does not work here: %v %s", SeatbeltProgram, err, bytes.TrimSpace(out))}
		}
	})
	return tried.Support
}

func (p *Profile) wrap(cmd *exec.Cmd) error {
	cmd.Path, cmd.Args = SeatbeltProgram, append([]string{SeatbeltProgram, "-p", p.seatbelt(cmd.Dir), cmd.Path}, cmd.Args[1:]...)
	return nil
}
