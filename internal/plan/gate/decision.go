package gate

// Decision is Allowed, or a reason to refuse. The zero Decision refuses.
type Decision int

// The decisions. String says what each means.
const (
	NoGround Decision = iota
	Allowed

	NotSeen
	ChangedSincePlan
	OwnershipUnknown
	SomeoneElses
	NotProvenOurs
	OtherInstance
	InstanceUnknown
	NothingToReplace
	StillDeclared

	ProtectedInFile
	ProtectedAtLastApply
	PoolProtectedInFile
	PoolProtectedAtLastApply

	NotInError
	TooOld
	AgeUnknown
	HistoryUnknown
	CreateNotOnRecord
	CreateDidNotFail
	OtherWorkSince
	OtherError
	Recovered
	HasWorkloads
	VMsUnknown
	VMsRunning
	MayRecover

	AddedLater
	OriginUnknown
	NotRecorded
	SuccessorNotReady
)

// AllowedOrLater reports whether only waiting stands in the way. A plan may show
// such a deletion, but the gate must be asked again before it is made.
func (d Decision) AllowedOrLater() bool {
	return d == Allowed || d == MayRecover || d == SuccessorNotReady
}

// Protected reports whether the refusal is for protection of any kind.
func (d Decision) Protected() bool {
	return d == ProtectedInFile || d == ProtectedAtLastApply || d == PoolProtectedInFile || d == PoolProtectedAtLastApply
}

// String returns the decision as a clause about the cluster or pool, for display.
func (d Decision) String() string {
	return map[Decision]string{
		NoGround: "nothing names it for deletion",
		Allowed:  "it may be deleted",

		NotSeen:          "GKE does not show it",
		ChangedSincePlan: "it has been built anew since this run first read it",
		OwnershipUnknown: "its owner could not be read",
		SomeoneElses:     "it is someone else's",
		NotProvenOurs:    "nothing proves that a run of ours created it",
		OtherInstance:    "it is not the instance that was named",
		InstanceUnknown:  "GKE does not say which instance it is",
		NothingToReplace: "it is not broken, and no change forces its replacement",
		StillDeclared:    "it is still declared",

		ProtectedInFile:          "the files protect it from deletion",
		ProtectedAtLastApply:     "it was protected from deletion at the last apply",
		PoolProtectedInFile:      "the files protect one of its pools from deletion",
		PoolProtectedAtLastApply: "one of its pools was protected from deletion at the last apply",

		NotInError:        "it is not in ERROR",
		TooOld:            "it is more than 24 hours old, so it may have run",
		AgeUnknown:        "GKE does not say how old it is",
		HistoryUnknown:    "GKE's record of operations could not be read whole, so it may have run",
		CreateNotOnRecord: "GKE has no record of its create, so it may have run",
		CreateDidNotFail:  "its create did not fail",
		OtherWorkSince:    "GKE has done other work on it since its create, so it may have run",
		OtherError:        "it does not report the error that its create ended with, so it may have run",
		Recovered:         "it was RUNNING after its create failed, so it may have run",
		HasWorkloads:      "workloads have been deployed to it",
		VMsUnknown:        "its VMs could not be counted",
		VMsRunning:        "some of its VMs are running",
		MayRecover:        "GKE called it unhealthy, and it may yet recover",

		AddedLater:        "it was added after its cluster was created",
		OriginUnknown:     "nothing shows that it is the pool that its cluster was created with",
		NotRecorded:       "slipway has no record of it, and a name proves nothing",
		SuccessorNotReady: "the pool that takes over from it is not ready",
	}[d]
}
