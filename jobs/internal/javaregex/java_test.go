//go:build integration

package javaregex

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"gomr/internal/hadooptest"
)

// TestAgainstJava gives random patterns to java.util.regex. Whatever Compile accepts must match as it does there.
func TestAgainstJava(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(from []string, most int) (s string) {
		for range random.IntN(most + 1) {
			s += from[random.IntN(len(from))]
		}
		return s
	}
	atoms := strings.Fields(`a a a b b c A é É 😀 1 _ - & ] } . . \w \W \s \S \d \h \v \V \b \B ^ $ \Z \z \A \. \x41 \u00e9 \0141 \cI \t \e
		[ab] [^a] [a-c] [A-b] [a-c&&[^b]] [\w&&a-b] [a[b]] []a] [^]] [a-] [\w-b] \p{L} \p{Lu} \P{L} \pL \p{Alpha} \p{Punct} \p{IsLatin} \Qa.\E (?i) (?-i) (?s)`)
	noise := append(strings.Fields(`[ [ [ ] ] ] [^ && - ( ( ) ) (?: (?i: (?<n> | * + ? {2} {1,2} { \ \Q \E \p`), atoms...)
	quantifiers := strings.Fields(`* + ? *? +? ?? {2} {0,2} {1,} {1,2}? {0} {1} {0,1}`)
	var pattern func(depth int) string
	pattern = func(depth int) (s string) {
		for range 1 + random.IntN(3) {
			if depth > 0 && random.IntN(2) == 0 {
				s += []string{"(", "(", "(?:"}[random.IntN(3)] + pattern(depth-1) + ")"
			} else {
				s += atoms[random.IntN([]int{6, len(atoms)}[random.IntN(2)])]
			}
			s += pick(quantifiers, 1)
			if random.IntN(6) == 0 {
				s += "|"
			}
		}
		return s
	}
	letters := strings.Split("a,a,a,a,b,b,b,c,A,B,é,É,😀,𝐀,1,_,-,&,],., ,\t,\v,\r,\n,\u0085,\u2028,\u00a0,\u0301,\u212a",
		",")

	type trial struct {
		pattern, line string
		group         int
		got           string
	}
	var trials []trial
	var input strings.Builder
	for len(trials) < 300_000 {
		text, group := pattern(random.IntN(3)), random.IntN(4)
		if random.IntN(3) == 0 {
			text, group = pick(noise, 8), 0
		}
		p, err := Compile(text, group)
		for i := 0; i < 10 && err == nil; i++ {
			line, got := pick(letters[:[]int{8, len(letters)}[i%2]], 10), ""
			if err := p.Matcher().Each([]byte(line), func(b []byte) { got += hex.EncodeToString(b) + "," }); err == errHalf {
				continue
			} else if err != nil {
				got += "null"
			}
			trials = append(trials, trial{text, line, group, got})
			fmt.Fprintf(&input, "%x %d %x\n", text, group, line)
		}
	}
	java := exec.Command("java", "testdata/Find.java")
	java.Stdin = strings.NewReader(input.String())
	answers := strings.Split(hadooptest.Output(t, java), "\n")
	wrong := 0
	for i, trial := range trials {
		if trial.got != answers[i] {
			wrong++
			if wrong <= 30 {
				t.Errorf("group %d of %s in %+q: got %s, Java %s", trial.group, trial.pattern, trial.line, trial.got, answers[i])
			}
		}
	}
	t.Logf("%d of %d differ", wrong, len(trials))
}
