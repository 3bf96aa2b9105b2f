<?xml version="1.0" encoding="UTF-8" ?>
<XMLDB PATH="plagiarism/plagls/db" VERSION="20270108" COMMENT="Tables of plagiarism_plagls"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:noNamespaceSchemaLocation="../../../lib/xmldb/xmldb.xsd"
>
  <TABLES>
    <TABLE NAME="plagiarism_plagls_activity" COMMENT="The settings and synchronization state of an assignment">
      <FIELDS>
        <FIELD NAME="id" TYPE="int" LENGTH="10" NOTNULL="true" SEQUENCE="true"/>
        <FIELD NAME="cmid" TYPE="int" LENGTH="10" NOTNULL="true" SEQUENCE="false"/>
        <FIELD NAME="remotekey" TYPE="char" LENGTH="36" NOTNULL="true" SEQUENCE="false" COMMENT="The UUID of the assignment on the server"/>
        <FIELD NAME="term" TYPE="int" LENGTH="10" NOTNULL="true" DEFAULT="0" SEQUENCE="false" COMMENT="The time of the last course reset, or 0"/>
        <FIELD NAME="enabled" TYPE="int" LENGTH="1" NOTNULL="true" DEFAULT="0" SEQUENCE="false"/>
        <FIELD NAME="studentaccess" TYPE="int" LENGTH="1" NOTNULL="true" DEFAULT="0" SEQUENCE="false" COMMENT="An activity::STUDENTS_* constant"/>
        <FIELD NAME="archived" TYPE="int" LENGTH="1" NOTNULL="true" DEFAULT="0" SEQUENCE="false" COMMENT="1 for a term before a course reset"/>
        <FIELD NAME="digest" TYPE="char" LENGTH="64" NOTNULL="false" SEQUENCE="false" COMMENT="Of the names and prompt that the server last accepted"/>
        <FIELD NAME="timeactive" TYPE="int" LENGTH="10" NOTNULL="true" DEFAULT="0" SEQUENCE="false"/>
        <FIELD NAME="timenextsync" TYPE="int" LENGTH="10" NOTNULL="false" SEQUENCE="false" COMMENT="NULL while the assignment is idle"/>
        <FIELD NAME="failurecount" TYPE="int" LENGTH="10" NOTNULL="true" DEFAULT="0" SEQUENCE="false"/>
        <FIELD NAME="lasterror" TYPE="text" NOTNULL="false" SEQUENCE="false"/>
      </FIELDS>
      <KEYS>
        <KEY NAME="primary" TYPE="primary" FIELDS="id"/>
        <KEY NAME="cmid" TYPE="foreign" FIELDS="cmid" REFTABLE="course_modules" REFFIELDS="id"/>
      </KEYS>
      <INDEXES>
        <INDEX NAME="timenextsync" UNIQUE="false" FIELDS="timenextsync"/>
      </INDEXES>
    </TABLE>
    <TABLE NAME="plagiarism_plagls_result" COMMENT="A submission that the server may have, and its score">
      <FIELDS>
        <FIELD NAME="id" TYPE="int" LENGTH="10" NOTNULL="true" SEQUENCE="true"/>
        <FIELD NAME="activityid" TYPE="int" LENGTH="10" NOTNULL="true" SEQUENCE="false"/>
        <FIELD NAME="userid" TYPE="int" LENGTH="10" NOTNULL="true" SEQUENCE="false" COMMENT="0 for a group submission"/>
        <FIELD NAME="groupid" TYPE="int" LENGTH="10" NOTNULL="true" SEQUENCE="false"/>
        <FIELD NAME="digest" TYPE="char" LENGTH="64" NOTNULL="false" SEQUENCE="false" COMMENT="Of the version that the server last accepted or rejected"/>
        <FIELD NAME="timesubmitted" TYPE="int" LENGTH="10" NOTNULL="true" DEFAULT="0" SEQUENCE="false"/>
        <FIELD NAME="status" TYPE="char" LENGTH="20" NOTNULL="true" SEQUENCE="false" COMMENT="A result::STATUS_* constant"/>
        <FIELD NAME="similarity" TYPE="number" LENGTH="7" NOTNULL="false" SEQUENCE="false" DECIMALS="6" COMMENT="From 0 to 1"/>
        <FIELD NAME="detail" TYPE="text" NOTNULL="false" SEQUENCE="false" COMMENT="What was not checked, and why"/>
      </FIELDS>
      <KEYS>
        <KEY NAME="primary" TYPE="primary" FIELDS="id"/>
        <KEY NAME="activityid" TYPE="foreign" FIELDS="activityid" REFTABLE="plagiarism_plagls_activity" REFFIELDS="id"/>
      </KEYS>
      <INDEXES>
        <INDEX NAME="author" UNIQUE="true" FIELDS="userid, groupid, activityid"/>
      </INDEXES>
    </TABLE>
    <TABLE NAME="plagiarism_plagls_erasure" COMMENT="Deletions that the server has not confirmed">
      <FIELDS>
        <FIELD NAME="id" TYPE="int" LENGTH="10" NOTNULL="true" SEQUENCE="true"/>
        <FIELD NAME="path" TYPE="char" LENGTH="255" NOTNULL="true" SEQUENCE="false" COMMENT="The API resource to delete"/>
      </FIELDS>
      <KEYS>
        <KEY NAME="primary" TYPE="primary" FIELDS="id"/>
      </KEYS>
    </TABLE>
  </TABLES>
</XMLDB>
