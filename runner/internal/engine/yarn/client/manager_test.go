package client

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"gomr/runner/internal/fstest"
	"gomr/runner/internal/hadoop/commonpb"
	"gomr/runner/internal/hadoop/ipc/ipctest"
	"gomr/runner/internal/hadoop/pb"
	"gomr/runner/internal/hadoop/yarnpb"
	"gomr/runner/status"
)

func TestStates(t *testing.T) {
	for _, test := range []struct {
		state    yarnpb.YARNApplicationState
		reported yarnpb.FinalApplicationStatus
		want     status.State
	}{
		{yarnpb.Accepted, 0, status.Planned},
		{yarnpb.Running, yarnpb.AppSucceeded, status.Running}, // the master has yet to commit and leave
		{yarnpb.Finished, yarnpb.AppSucceeded, status.Succeeded},
		{yarnpb.Finished, yarnpb.AppFailed, status.Failed},
		{yarnpb.Finished, yarnpb.AppKilled, status.Killed},
		{yarnpb.Finished, 0, status.Failed},
		{yarnpb.Failed, yarnpb.AppSucceeded, status.Failed},
		{yarnpb.Killed, 0, status.Killed},
	} {
		report := yarnpb.ApplicationReport{YARNApplicationState: test.state, FinalApplicationStatus: test.reported}
		if got := stateOf(report); got != test.want {
			t.Errorf("%+v gives %v", test, got)
		}
	}
	if a := applicationOf(yarnpb.ApplicationReport{Host: "N/A", RPCPort: -1}); a.master != "" {
		t.Errorf("an application that waits has the master %s", a.master)
	}
}

func TestTagsAreAskedOfTheActiveManagerInLowerCase(t *testing.T) {
	c := startCluster(t)
	standby := ipctest.Start(t, yarnpb.Protocol)
	standby.Stop()
	ipctest.Handle(c.manager, yarnpb.GetApplications,
		func(r yarnpb.GetApplicationsRequest) (reply yarnpb.GetApplicationsResponse, err error) {
			if slices.Equal(r.ApplicationTags, []string{"gomr-abc", "gomr-d"}) {
				reply.Applications = []yarnpb.ApplicationReport{{ApplicationID: application}}
			}
			return reply, nil
		})
	m := c.connect(t, severalKey.Name, "true", idsKey.Name, "a,b",
		AddressKey.Name+".a", standby.Address, AddressKey.Name+".b", c.manager.Address)
	found, err := m.Tagged(t.Context(), "gomr-ABC", "gomr-d")
	if err != nil || len(found) != 1 || found[0].ID.Job() != "job_1798877181460_0001" {
		t.Errorf("found %+v, %v", found, err)
	}
}

func TestWhyTheManagerCannotBeReached(t *testing.T) {
	c := startCluster(t)
	ipctest.Answer(c.manager, yarnpb.GetNewApplication, yarnpb.GetNewApplicationResponse{ApplicationID: application})
	if id := fstest.Must(c.connect(t).NewID(t.Context())); id != ID(application) {
		t.Errorf("the id is %s", id)
	}
	c.manager.FailAll(ipctest.ErrSilence)
	impatient := c.connect(t, ConnectTimeoutKey.Name, "20")
	fstest.WantErr(t, fstest.ErrOf(impatient.NewID(t.Context())), ErrUnreachable, "no answer in 20ms")
	c.manager.Stop()
	fstest.WantErr(t, fstest.ErrOf(c.connect(t).NewID(t.Context())), ErrUnreachable, c.manager.Address)
}

func TestAManagerThatWantsKerberosNamesTheKey(t *testing.T) {
	c := startCluster(t)
	c.manager.Secure(ipctest.Security{Token: &commonpb.Token{}})
	fstest.WantErr(t, fstest.ErrOf(c.connect(t).NewID(t.Context())), nil,
		"the ResourceManager uses Kerberos; set hadoop.security.authentication=kerberos")
}

// answerInTurn has the ResourceManager give the reports one by one, and then stay with the last.
func (c cluster) answerInTurn(reports ...yarnpb.ApplicationReport) {
	var asked atomic.Int32
	ipctest.Handle(c.manager, yarnpb.GetApplicationReport,
		func(yarnpb.GetApplicationReportRequest) (yarnpb.GetApplicationReportResponse, error) {
			report := reports[min(int(asked.Add(1)), len(reports))-1]
			return yarnpb.GetApplicationReportResponse{ApplicationReport: report}, nil
		})
}

var errNotFound = ipctest.Refusef("org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException", "no such id")

func TestASubmissionThatAFailoverLosesIsRepeated(t *testing.T) {
	c := startCluster(t)
	ipctest.Answer(c.manager, yarnpb.SubmitApplication, pb.Empty{})
	c.answerInTurn(
		yarnpb.ApplicationReport{YARNApplicationState: yarnpb.Submitted},
		yarnpb.ApplicationReport{YARNApplicationState: yarnpb.Accepted, Queue: "root.etl"})
	c.manager.FailNext("getApplicationReport", nil, errNotFound)
	synctest.Test(t, func(t *testing.T) {
		a := fstest.Must(c.connect(t).Submit(t.Context(), yarnpb.ApplicationSubmissionContext{}))
		if n := len(c.manager.Calls("submitApplication")); n != 2 || a.Queue != "root.etl" {
			t.Errorf("%d submissions gave %+v", n, a)
		}
	})
}

func TestARefusalComesAtOnceOrAsAFailedApplication(t *testing.T) {
	c := startCluster(t)
	ipctest.Answer(c.manager, yarnpb.SubmitApplication, pb.Empty{})
	c.answerInTurn(yarnpb.ApplicationReport{YARNApplicationState: yarnpb.Failed, Diagnostics: "unknown queue: q"})
	c.manager.FailNext("submitApplication", ipctest.Refusef("org.apache.hadoop.yarn.exceptions.YarnException",
		"org.apache.hadoop.security.AccessControlException: ann may not"))
	for _, want := range []string{"job: ann may not", "job: unknown queue: q"} {
		_, err := c.connect(t).Submit(t.Context(), yarnpb.ApplicationSubmissionContext{})
		fstest.WantErr(t, err, ErrRefused, want)
	}
}

func TestDiagnosticsMayComeAfterTheOutcome(t *testing.T) {
	c := startCluster(t)
	silent := yarnpb.ApplicationReport{YARNApplicationState: yarnpb.Finished, FinalApplicationStatus: yarnpb.AppFailed}
	told := silent
	told.Diagnostics = "Task failed"
	synctest.Test(t, func(t *testing.T) {
		for want, last := range map[string]yarnpb.ApplicationReport{"Task failed": told, "": silent} {
			c.answerInTurn(append(slices.Repeat([]yarnpb.ApplicationReport{silent}, 20), last)...)
			j := c.follow(t)
			fstest.Check(t, j.Poll(t.Context()))
			j.AwaitDiagnostics(t.Context())
			if j.State != status.Failed || j.Diagnostics != want {
				t.Errorf("it ended as %v: %q", j.State, j.Diagnostics)
			}
		}
	})
}

func TestAKillIsRepeatedUntilItIsDone(t *testing.T) {
	c := startCluster(t)
	var asked atomic.Int32
	neverSubmitted := ID{ID: 3}
	ipctest.Handle(c.manager, yarnpb.ForceKillApplication,
		func(r yarnpb.KillApplicationRequest) (yarnpb.KillApplicationResponse, error) {
			if ID(r.ApplicationID) == neverSubmitted {
				return yarnpb.KillApplicationResponse{}, errNotFound
			}
			isDone := r.ApplicationID == application && asked.Add(1) == 3
			return yarnpb.KillApplicationResponse{IsKillCompleted: isDone}, nil
		})
	synctest.Test(t, func(t *testing.T) {
		m := c.connect(t, ConnectTimeoutKey.Name, "1050")
		fstest.Check(t, m.Kill(t.Context(), ID(application)))
		if n := asked.Load(); n != 3 {
			t.Errorf("it asked %d times", n)
		}
		fstest.WantErr(t, m.Kill(t.Context(), ID{ID: 2}), context.DeadlineExceeded)
		fstest.Check(t, m.Kill(t.Context(), neverSubmitted))
	})
}
