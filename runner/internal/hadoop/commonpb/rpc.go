// Package commonpb has the messages that all of Hadoop's daemons share. Package pb says how to add one.
package commonpb

// These are from RpcHeader.proto, ProtobufRpcEngine2.proto and IpcConnectionContext.proto.

// An RPCRequestHeader starts each packet from a client.
type RPCRequestHeader struct {
	RPCKind    RPCKind   `pb:"1"`
	RPCOp      Operation `pb:"2"`
	CallID     int32     `pb:"3,zigzag"`
	ClientID   []byte    `pb:"4"`
	RetryCount int32     `pb:"5,zigzag"`
}

type RPCKind int32

const RPCProtocolBuffer RPCKind = 2

type Operation int32

const RPCFinalPacket Operation = 0

// The values of CallID in packets that are no calls, and of RetryCount there.
const (
	ContextCallID = -3
	SASLCallID    = -33
	NoRetryCount  = -1
)

// A RequestHeader follows the RPCRequestHeader of a call.
type RequestHeader struct {
	MethodName                 string `pb:"1"`
	DeclaringClassProtocolName string `pb:"2"`
	ClientProtocolVersion      int64  `pb:"3"`
}

// An RPCResponseHeader starts each packet from a daemon.
type RPCResponseHeader struct {
	CallID             int32     `pb:"1"`
	Status             RPCStatus `pb:"2"`
	ExceptionClassName string    `pb:"4,omitempty"`
	ErrorMsg           string    `pb:"5,omitempty"`
}

type RPCStatus int32

const (
	RPCSuccess RPCStatus = 0
	RPCError   RPCStatus = 1
	RPCFatal   RPCStatus = 2 // the daemon closes the connection
)

// An IPCConnectionContext is sent once, after the login.
type IPCConnectionContext struct {
	UserInfo *UserInformation `pb:"2"`
	Protocol string           `pb:"3"`
}

type UserInformation struct {
	EffectiveUser string `pb:"1"`
	RealUser      string `pb:"2,omitempty"`
}

// An RPCSASL is a step of the login, or afterwards a signed or encrypted part of the traffic.
type RPCSASL struct {
	State SASLState  `pb:"2"`
	Token []byte     `pb:"3,omitempty"`
	Auths []SASLAuth `pb:"4"`
}

type SASLState int32

const (
	SASLSuccess   SASLState = 0
	SASLNegotiate SASLState = 1
	SASLInitiate  SASLState = 2
	SASLResponse  SASLState = 4
	SASLWrap      SASLState = 5
)

// A SASLAuth is one way to log in that a daemon offers. The client chooses it by sending it back without the
// Challenge, and the daemon then tells an empty field from a missing one.
type SASLAuth struct {
	Method    string `pb:"1"`
	Mechanism string `pb:"2"`
	Protocol  []byte `pb:"3,omitempty"`
	ServerID  []byte `pb:"4,omitempty"`
	Challenge []byte `pb:"5,omitempty"`
}
