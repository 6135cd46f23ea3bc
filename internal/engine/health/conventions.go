package health

// conventions are the ways in which controllers report an object's health. Each returns the zero Verdict if it does not apply.
// They are tried in order, and docs/health.md has the same list for users. Clear failures come before Ready, and
// weaker signals count only if there is no Ready.
var conventions = []struct {
	name  string
	judge func(subject) Verdict
}{
	{"kstatus conditions", subject.stalledOrReconciling},
	{"failure condition", subject.failureCondition},
	{"failed phase", subject.failedPhase},
	{"stopped", subject.stopped},
	{"main condition", subject.mainCondition},
	{"run", subject.run},
	{"rollout", subject.rollout},
	{"replicas", subject.replicas},
	{"ready", subject.ready},
	{"other conditions", subject.otherConditions},
	{"error field", subject.errorField},
	{"phase", subject.phase},
	{"nested status", subject.nested},
	{"flag", subject.flag},
	{"no status", subject.unreported},
}

// byConvention returns the zero Verdict if none applies.
func (s subject) byConvention() (verdict Verdict, name string) {
	for _, c := range conventions {
		if verdict := c.judge(s); verdict.Status != "" {
			return verdict, c.name
		}
	}
	return Verdict{}, ""
}
