// Package mapreducepb has the messages of a job's application master and of the JobHistory server. Package pb says
// how to add one.
package mapreducepb

import (
	"gomr/runner/internal/hadoop/pb"
	"gomr/runner/internal/hadoop/yarnpb"
)

// These are from mr_protos.proto and mr_service_protos.proto.

// Both protocols have the methods in this file.
const (
	MasterProtocol  = "org.apache.hadoop.mapreduce.v2.api.MRClientProtocolPB"
	HistoryProtocol = "org.apache.hadoop.mapreduce.v2.api.HSClientProtocolPB"
)

type JobID struct {
	AppID yarnpb.ApplicationID `pb:"1"`
	ID    int32                `pb:"2"`
}

type TaskID struct {
	JobID    JobID    `pb:"1"`
	TaskType TaskType `pb:"2"`
	ID       int32    `pb:"3"`
}

type TaskType int32

const (
	Map    TaskType = 1
	Reduce TaskType = 2
)

type TaskAttemptID struct {
	TaskID TaskID `pb:"1"`
	ID     int32  `pb:"2"`
}

const GetJobReport pb.Method[GetJobReportRequest, GetJobReportResponse] = "getJobReport"

type GetJobReportRequest struct {
	JobID JobID `pb:"1"`
}

type GetJobReportResponse struct {
	JobReport JobReport `pb:"1"`
}

type JobReport struct {
	MapProgress    float32 `pb:"3"`
	ReduceProgress float32 `pb:"4"`
}

const GetTaskAttemptCompletionEvents pb.Method[
	GetTaskAttemptCompletionEventsRequest, GetTaskAttemptCompletionEventsResponse,
] = "getTaskAttemptCompletionEvents"

type GetTaskAttemptCompletionEventsRequest struct {
	JobID       JobID `pb:"1"`
	FromEventID int32 `pb:"2"`
	MaxEvents   int32 `pb:"3"`
}

type GetTaskAttemptCompletionEventsResponse struct {
	CompletionEvents []TaskAttemptCompletionEvent `pb:"1"`
}

type TaskAttemptCompletionEvent struct {
	AttemptID TaskAttemptID                    `pb:"1"`
	Status    TaskAttemptCompletionEventStatus `pb:"2"`
}

type TaskAttemptCompletionEventStatus int32

const (
	EventFailed    TaskAttemptCompletionEventStatus = 1
	EventKilled    TaskAttemptCompletionEventStatus = 2
	EventSucceeded TaskAttemptCompletionEventStatus = 3
	EventObsolete  TaskAttemptCompletionEventStatus = 4
	EventTIPFailed TaskAttemptCompletionEventStatus = 5 // the whole task has failed for good
)

const GetTaskAttemptReport pb.Method[GetTaskAttemptReportRequest, GetTaskAttemptReportResponse] = "getTaskAttemptReport"

type GetTaskAttemptReportRequest struct {
	TaskAttemptID TaskAttemptID `pb:"1"`
}

type GetTaskAttemptReportResponse struct {
	TaskAttemptReport TaskAttemptReport `pb:"1"`
}

type TaskAttemptReport struct {
	TaskAttemptState TaskAttemptState `pb:"2"`
	StartTime        int64            `pb:"4"` // 0 if it never began
	FinishTime       int64            `pb:"5"`
	DiagnosticInfo   string           `pb:"7"`
}

type TaskAttemptState int32

const (
	AttemptRunning   TaskAttemptState = 3
	AttemptSucceeded TaskAttemptState = 5
	AttemptFailed    TaskAttemptState = 6
	AttemptKilled    TaskAttemptState = 7
)

const GetTaskReports pb.Method[GetTaskReportsRequest, GetTaskReportsResponse] = "getTaskReports"

type GetTaskReportsRequest struct {
	JobID    JobID    `pb:"1"`
	TaskType TaskType `pb:"2"`
}

type GetTaskReportsResponse struct {
	TaskReports []TaskReport `pb:"1"`
}

type TaskReport struct {
	TaskID            TaskID        `pb:"1"`
	TaskState         TaskState     `pb:"2"`
	StartTime         int64         `pb:"4"` // 0 if it never began
	SuccessfulAttempt TaskAttemptID `pb:"8"`
}

type TaskState int32

const (
	TaskRunning   TaskState = 3
	TaskSucceeded TaskState = 4
	TaskFailed    TaskState = 5
)

const GetCounters pb.Method[GetCountersRequest, GetCountersResponse] = "getCounters"

type GetCountersRequest struct {
	JobID JobID `pb:"1"`
}

type GetCountersResponse struct {
	Counters Counters `pb:"1"`
}

type Counters struct {
	CounterGroups []StringCounterGroupMap `pb:"1"`
}

type StringCounterGroupMap struct {
	Value CounterGroup `pb:"2"`
}

type CounterGroup struct {
	DisplayName string             `pb:"2"`
	Counters    []StringCounterMap `pb:"3"`
}

type StringCounterMap struct {
	Value Counter `pb:"2"`
}

type Counter struct {
	DisplayName string `pb:"2"`
	Value       int64  `pb:"3"`
}
