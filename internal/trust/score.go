package trust

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/lock"
)

// The most points that each part gives.
const (
	HealthPoints   = 30
	StaticPoints   = 40
	ExternalPoints = 20
	// RegistryPoints includes 3 for downloads, which no registry is asked for.
	RegistryPoints = 10

	activePoints, agePoints = 4, 3
	seasoned                = 30 * 24 * time.Hour
	defaultCooldownHours    = 24
)

// The levels.
const (
	Safe    = "safe"
	Caution = "caution"
	Risky   = "risky"
)

// A Score is an assessment. Its JSON is mcpm's, and then what is ours.
type Score struct {
	Points         int       `json:"score"`
	MaxPossible    int       `json:"maxPossible"`
	Level          string    `json:"level"`
	Breakdown      Breakdown `json:"breakdown"`
	HealthCheckRun bool      `json:"healthCheckRun"`
	Scanned        bool      `json:"externalScannerAvailable"`
	// Capped says that a high or critical finding took the registry's points away.
	Capped   bool      `json:"registryMetaCapped"`
	Findings []Finding `json:"findings"`

	// Health and Registry give the reasons for those parts.
	Health   string   `json:"healthCheckReason"`
	Registry []string `json:"registryMetaReasons"`

	// lasting is the score with no scanner and for an old release. Neither says anything of an update.
	lasting int
}

// A Breakdown holds the points of each part.
type Breakdown struct {
	HealthCheck  int `json:"healthCheck"`
	StaticScan   int `json:"staticScan"`
	ExternalScan int `json:"externalScan"`
	RegistryMeta int `json:"registryMeta"`
	// NativeRegistryMeta is RegistryMeta as if no external scanner had run.
	NativeRegistryMeta int `json:"nativeRegistryMeta"`
}

// A Finding is something that counts against a server. Its text may be foreign.
type Finding struct {
	Severity lock.Severity `json:"severity"`
	Type     string        `json:"type"`
	Message  string        `json:"message"`
	Location string        `json:"location"`
	// Source is static or external.
	Source string `json:"source"`

	// own says that no rule of the gate reports the same thing, or needs to.
	own bool
}

// Cost returns the points that the finding takes away.
func (f Finding) Cost() int {
	if f.Type == scannerError {
		return 0
	}
	return map[lock.Severity]int{"critical": 20, "high": 10, "medium": 5, "low": 2}[f.Severity]
}

func less(points int, findings []Finding) int {
	for _, f := range findings {
		points -= f.Cost()
	}
	return max(points, 0)
}

func grave(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity.Exceeds("medium") })
}

// Ceiling returns the most points that any server can have.
func Ceiling(scanner bool) int {
	points := HealthPoints + StaticPoints + activePoints + agePoints
	if scanner {
		points += ExternalPoints
	}
	return points
}

// Assess scores the server.
func (s *Subject) Assess(policy lock.Policy, now time.Time) *Score {
	score := &Score{MaxPossible: HealthPoints + StaticPoints + RegistryPoints, Findings: s.static()}
	b := &score.Breakdown
	b.HealthCheck, score.Health = s.health()
	score.HealthCheckRun = b.HealthCheck != HealthPoints/2

	active, old := 0, 0
	listing, age := "0 of 4: no active listing in the MCP Registry is known", "0 of 3: the release is not over 30 days old"
	if s.listed() && s.Status == registry.Active {
		active, listing = activePoints, "4 of 4: its listing in the MCP Registry is active"
	}
	if s.Published.IsZero() {
		age = "0 of 3: no date of release is known"
	} else if now.Sub(s.Published) > seasoned {
		old, age = agePoints, "3 of 3: the release is over 30 days old"
	}
	score.Registry = []string{listing, age, "0 of 3: downloads are not counted"}
	score.lasting = b.HealthCheck + less(StaticPoints, score.Findings)
	if !grave(score.Findings) {
		b.NativeRegistryMeta, score.lasting = active+old, score.lasting+active+agePoints
	}

	if hours := *cmp.Or(policy.MinReleaseAgeHours, new(defaultCooldownHours)); younger(s.Published, hours, now) {
		score.Findings = append(score.Findings, static("medium", "release-cooldown", "registry", "it was published %s, under %d hours ago", stamp(s.Published), hours))
	}
	b.StaticScan = less(StaticPoints, score.Findings)
	if s.Scan != nil {
		if score.Findings = append(score.Findings, s.Scan.findings...); s.Scan.worked {
			b.ExternalScan, score.Scanned, score.MaxPossible = less(ExternalPoints, s.Scan.findings), true, score.MaxPossible+ExternalPoints
		}
	}
	if score.Capped = grave(score.Findings); score.Capped {
		score.Registry = []string{"a high or critical finding takes all of these points away"}
	} else {
		b.RegistryMeta = b.NativeRegistryMeta
	}

	switch score.Points = b.HealthCheck + b.StaticScan + b.ExternalScan + b.RegistryMeta; {
	case score.Points*10 >= score.MaxPossible*8:
		score.Level = Safe
	case score.Points*2 >= score.MaxPossible:
		score.Level = Caution
	default:
		score.Level = Risky
	}
	return score
}

func (s *Subject) health() (points int, reason string) {
	switch why := s.Entry.NotCaptured; {
	case s.Surface != nil:
		return HealthPoints, "passed: it answered, and its surface was captured"
	case why == lock.DidNotStart || why == lock.DidNotAnswer:
		return 0, "failed: " + why
	default:
		return HealthPoints / 2, "not run: " + cmp.Or(why, "it has not been started")
	}
}

// younger compares in hours, since a Duration holds under three centuries.
func younger(published time.Time, hours int, now time.Time) bool {
	return hours > 0 && !published.IsZero() && now.Sub(published).Hours() < float64(hours)
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Percent is what policy.minTrustScore is compared with.
func (s *Score) Percent() int {
	return int(math.Round(100 * float64(s.Points) / float64(s.MaxPossible)))
}

// Record returns the score as a lock holds it.
func (s *Subject) Record(score *Score) *lock.Trust {
	t := &lock.Trust{Score: score.Points, MaxPossible: score.MaxPossible, Level: score.Level, DropCheckNativeScore: &score.lasting, Status: s.Status}
	if score.Scanned {
		t.ExternalScanCredit = &score.Breakdown.ExternalScan
	}
	if !s.Published.IsZero() {
		t.PublishedAt = s.Published.UTC().Format(time.RFC3339)
	}
	return t
}

// baseline returns the points that a later score must not fall below. mcpm's older locks do not say.
func baseline(t *lock.Trust) int {
	if native := t.DropCheckNativeScore; native != nil && *native >= 0 && *native <= Ceiling(false) {
		return *native
	}
	return min(t.Score-*cmp.Or(t.ExternalScanCredit, new(0)), Ceiling(false))
}
