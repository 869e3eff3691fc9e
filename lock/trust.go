package lock

// Trust is a server's score, in mcpm's terms.
type Trust struct {
	Score       int `yaml:"score"`
	MaxPossible int `yaml:"maxPossible"`
	// Level is safe, caution or risky.
	Level      string `yaml:"level"`
	AssessedAt string `yaml:"assessedAt,omitempty"`
	// ExternalScanCredit is the part of Score that an external scanner gave.
	ExternalScanCredit *int `yaml:"externalScanCredit,omitempty"`
	// DropCheckNativeScore is the score as if no external scanner had run.
	DropCheckNativeScore *int `yaml:"dropCheckNativeScore,omitempty"`
}
